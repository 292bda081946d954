// The bar above a case from the Errors page: its true answer, its neighbours, its tags and notes.
import { byId, clipsNamed, fill, h, OPEN_END } from "dom";
import { MarksEditor } from "pages/errors/marks";
import { address, latest } from "pages/server";

export const caseVideo = (view, key) => `case:${view.dataset}:${key}`;

/** The Explain page shows one model that is here. Any other case has a page of its own. */
export const caseAddress = (view, key, explained) =>
  address(explained && !view.against ? "/" : "/compare", { case: key, from: JSON.stringify(view) });

const rangeOf = ({ span, duration }) => span && [span[0], span[1] ?? duration ?? OPEN_END];
export const rangeText = (found) =>
  `${rangeOf(found)
    .map((seconds) => (seconds === OPEN_END ? "end" : +seconds.toFixed(1)))
    .join("–")}\u00a0s`;
export const cautionBadges = (kinds, whose = "") =>
  kinds?.map((kind) => h("span.badge.caution", { title: "The model's own caution" }, whose, kind));
export const sidesOf = (view, found) =>
  [{ ...found, name: view.checkpoint }, found.other && { ...found.other, name: view.against }].filter(Boolean);
export const causeText = ({ name, clips }) => (clips ? `${name}: ${clipsNamed(clips)}` : name);

const identity = ({ video, checkpoint, question, options, span }) =>
  JSON.stringify([
    video,
    checkpoint,
    question.trim(),
    options.map((each) => each.trim()).filter(Boolean),
    span ?? null,
  ]);

/** It describes a case only while the page shows that case, which the page says with `follow`. */
export class CaseBar {
  root = byId("case");
  top = h("div.row");
  fetch = latest();
  /** @type {any} The case on the page. */
  case = null;
  /** @type {any} A case that has been loaded, and is not on the page yet. */
  coming = null;
  /** The cases that could not be opened, by key. */
  failed = new Map();
  /** @type {any} */
  marks = null;
  followed = null;

  /** `open` is called with what to ask, to show a case. */
  constructor(view, open) {
    this.view = view;
    this.open = open;
    addEventListener("keydown", ({ key, target, altKey, metaKey, ctrlKey }) => {
      const to = { ArrowLeft: "previous", k: "previous", ArrowRight: "next", j: "next" }[key];
      const busy =
        altKey || metaKey || ctrlKey || /** @type {Element} */ (target).closest("input, textarea, select, video");
      if (to && !busy && !this.root.hidden) this.step(to);
    });
  }

  ask(found) {
    const { case: key, question, options } = found;
    return {
      video: caseVideo(this.view, key),
      checkpoint: this.view.checkpoint,
      question,
      options,
      span: rangeOf(found),
    };
  }

  /** A case that could not be opened is stepped over at the next try. */
  step(to) {
    let key = this.case[to];
    while (this.failed.has(key)) key = this.failed.get(key)[to];
    return key && this.go(key);
  }

  async go(key) {
    const found = await this.load(key);
    try {
      await this.open(this.ask(found));
    } catch (error) {
      if (error.name !== "AbortError") this.failed.set(found.case, found);
      throw error;
    }
  }

  async load(key) {
    await this.marks?.saved();
    this.coming = await this.fetch("errors/case", { view: this.view, key });
    return this.coming;
  }

  /** Returns the case's key, or null if `ask` is about some other video. */
  follow(ask) {
    // Redrawing for nothing could swallow a click that is under way.
    if (ask !== this.followed) this.draw(ask);
    this.followed = ask;
    return this.root.hidden ? null : this.case.case;
  }

  draw(ask) {
    if (this.coming && ask.video === caseVideo(this.view, this.coming.case)) {
      Object.assign(this, {
        case: this.coming,
        marks: new MarksEditor(this.view, this.coming),
        coming: null,
        failed: new Map(),
      });
      fill(this.root, this.top, this.marks.root);
    }
    this.root.hidden = !this.case || ask.video !== caseVideo(this.view, this.case.case);
    if (this.root.hidden) return;
    this.marks.root.hidden = identity(ask) !== identity(this.ask(this.case));
    const { place, count } = this.case;
    const step = (to, label) => h("button", { key: to, disabled: !this.case[to], onclick: () => this.step(to) }, label);
    fill(
      this.top,
      h("a", { href: address("/errors", { view: JSON.stringify(this.view) }) }, "← Errors"),
      this.marks.root.hidden ? this.strayed() : this.facts(),
      h(
        "span.row.push",
        place >= 0 && h("span.small.soft", `${place + 1} of ${count} · keys ← →`),
        step("previous", "Previous"),
        step("next", "Next"),
      ),
    );
  }

  strayed() {
    return [
      h("span", "This is no longer the case that you opened."),
      h("button", { key: "back", onclick: () => this.open(this.ask(this.case)) }, "Back to the case"),
    ];
  }

  facts() {
    const { answers, cause, other, explained, video, span } = this.case;
    const { against, checkpoint } = this.view;
    const whose = (name) => (against || !explained ? `${name}: ` : "");
    const pin = () => this.open({ ...this.ask(this.case), do: { select: cause.clips } });
    return [
      h("span", "True answer: ", h("b", { id: "truth" }, answers.join(" or "))),
      sidesOf(this.view, this.case).map(({ name, correct, prediction, cautions, trained_on: seen }) => [
        h(
          "span.badge",
          { class: { good: correct, bad: !correct } },
          whose(name) && `${name} is `,
          correct ? "right" : `wrong: ${prediction}`,
        ),
        cautionBadges(cautions, whose(name)),
        seen && h("span.badge", whose(name), "trained on this video"),
      ]),
      against && !other && h("span.badge", `${against} was not asked`),
      cause && h("span.badge", whose(checkpoint), `${causeText(cause)} (automatic)`),
      cause?.pinned && h("button.chip", { key: "pin", onclick: pin }, "Pin that scene", against && ` in ${checkpoint}`),
      h("span.small.soft", video, span && `, ${rangeText(this.case)}`),
    ];
  }
}
