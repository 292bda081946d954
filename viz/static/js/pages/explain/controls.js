// The means to intervene, which the views draw where their effects are seen.
// They show the record, not the last reply, so one click never waits for another's answer.
import { data, h, toggled } from "dom";
import { lessonAddress, modelAddress } from "pages/explain/api";
import { askOf, editsOf } from "pages/explain/record";
import { isSaved } from "pages/explain/results";
import { STAGE_CONTROLS } from "pages/explain/stage-controls";
import { beforeAndAfter } from "views/answer";
import { pickedClips, selects } from "views/when";
import { icon } from "widgets";

/** @import { PageRecord } from "pages/explain/record" */
/** @import { Shown } from "views/explanation" */

/** Training uses 1, at which a scene that stands out hardly ever changes. */
const FIRST_NOISE = 4;
/** A static site has only so many draws, and then goes round again. */
const SEEDS = data.site?.draws.seeds ?? Number.POSITIVE_INFINITY;

export class Controls {
  lesson = lessonAddress;

  /**
   * @param {import("pages/explain/results").Results} results
   * @param {{record: () => PageRecord, change: Function, paint: Function, painting: boolean, about: any, others: any[]}} page
   */
  constructor(results, page) {
    const record = page.record();
    this.results = results;
    this.page = page;
    this.audit = `${modelAddress(record.checkpoint)}#audit`;
    this.editable = !isSaved(record);
    this.blanked = this.edits.blank ?? [];
    this.brush = page.painting && this.editable ? (cells) => this.do({ blank: cells }, { clip: cells[0][0] }) : null;
  }

  /** As it is now, which may be a click ahead of what is drawn. */
  get record() {
    return this.page.record();
  }

  get edits() {
    return editsOf(this.record.steps);
  }

  do(step, look = {}, kept = this.record.steps) {
    this.page.change({ steps: [...kept, step], look: { ...this.record.look, ...look } });
  }

  /** While another answer is on its way, the candidates on screen are the last one's, and may not be its. */
  test(answer) {
    const best = this.results.answer.for(askOf(this.record))?.why.answer;
    if (best === undefined) return;
    this.page.change({ answer: answer === best ? null : answer, look: { ...this.record.look, stage: "answer" } });
  }

  range(span) {
    this.page.change({ span });
  }

  /** Until they are chosen, the scene is kept, and the usual videos lend the rest. */
  average(why, choice) {
    const scene = pickedClips(why);
    const average = { over: "usual", keep: scene.length ? scene : [0], ...choice };
    this.page.change({ average, look: { ...this.record.look, stage: "average" } });
  }

  get lastDraw() {
    return this.edits.draw ?? [FIRST_NOISE, 0];
  }

  drawAgain() {
    const [noise, seed] = this.lastDraw;
    this.draw(noise, (seed % SEEDS) + 1);
  }

  /** One draw takes the place of the last, so that one Undo ends them all. */
  draw(noise, seed) {
    const { steps } = this.record;
    this.do(
      { draw: [noise, seed], select: null },
      { stage: "selection", clip: null },
      steps.at(-1)?.draw ? steps.slice(0, -1) : steps,
    );
  }

  /** @param {Shown} view */
  handles({ why }, number) {
    const dropped = this.edits.drop_clips?.includes(number) ?? false;
    const scene = () => this.edits.select ?? pickedClips(why);
    const pin = () => {
      const pinned = toggled(scene(), number).sort((a, b) => a - b);
      this.do({ select: pinned.length ? pinned : null, k: null, draw: null });
    };
    const button = (name, label, pressed, onclick, disabled = false) =>
      h(
        `button.${name}`,
        { key: `${name} ${number}`, "aria-label": label, title: label, "aria-pressed": pressed, disabled, onclick },
        icon(name),
      );
    return [
      why.clips.length > 1 &&
        button("pin", `Pin clip ${number + 1} to the causal scene`, scene().includes(number), pin, dropped),
      button("drop", `Drop clip ${number + 1}`, dropped, () => this.do({ drop_clips: [number] })),
    ];
  }

  undo() {
    const { steps } = this.record;
    return (
      steps.length > 0 &&
      h(
        "span.row.push",
        h(
          "button",
          { key: "undo", onclick: () => this.page.change({ steps: this.record.steps.slice(0, -1) }) },
          icon("undo"),
          "Undo",
        ),
        h("button", { key: "reset", onclick: () => this.page.change({ steps: [] }) }, "Reset"),
      )
    );
  }

  /** @param {Shown} view */
  answer({ why }) {
    const suggested = this.page.about?.questions.find((each) => each.text === why.question);
    const truth = suggested?.truth ?? suggested?.answer;
    return truth && h("p", h("span.badge", `True answer: ${truth}`));
  }

  /** On a narrow screen the answer scrolls away, and this stays. */
  ticker(why) {
    return why?.change && [beforeAndAfter(why), this.undo()];
  }

  /** @param {Shown} view */
  tools(view) {
    if (!this.editable) return null;
    const { why, look } = view;
    const at = look.word ?? 0;
    const [word, struck] = [why.words[at], this.edits.mask_words?.includes(at)];
    const replace = (event) => {
      event.preventDefault();
      const field = event.currentTarget.elements[0];
      if (field.value.trim()) this.do({ edit_words: { [at]: field.value.trim() } }, { word: at });
      field.value = "";
    };
    const tool = (name, label, title, onclick, more = {}) =>
      h("button", { key: name, title, onclick, ...more }, icon(name), label);
    const flip = () => {
      this.results.flip.want(askOf(this.record));
      view.open("answer");
    };
    return [
      h(
        "div.row.heading",
        h("h2", "Intervene"),
        h(
          "span.small.soft",
          this.brush ? "Drag over the frame." : !this.record.steps.length && "and the real model answers again",
        ),
        this.undo(),
      ),
      h(
        "div.row.wording",
        h(
          "button",
          { key: "strike", onclick: () => this.do({ mask_words: [at] }, { word: at }) },
          h("span", struck ? "Restore" : "Strike", ` “${word}”`),
        ),
        h(
          "form",
          { onsubmit: replace },
          h("input", {
            key: `edit ${at}`,
            "aria-label": `Replace “${word}” with`,
            placeholder: "or replace it with…",
            autocomplete: "off",
          }),
        ),
      ),
      h(
        "div.row",
        tool("brush", "Paint", "Grey out regions of the large frame", () => this.page.paint(!this.brush), {
          "aria-pressed": Boolean(this.brush),
        }),
        selects(why) && tool("dice", "Draw noise", "Pick the scene with Gumbel noise", () => this.drawAgain()),
        why.clips.length > 1 && tool("swap", "Swap", "Take clips from another video", () => view.open("input")),
        why.clips.length > 1 &&
          tool("door", "Average", "Front-door averaging over other videos", () =>
            this.average(why, this.record.average ?? {}),
          ),
        tool("search", "Flip it", "Find the smallest change that flips the answer", flip),
      ),
    ];
  }

  /** @param {Shown} view */
  stage(view) {
    return this.editable && STAGE_CONTROLS[view.look.stage]?.(this, view);
  }
}
