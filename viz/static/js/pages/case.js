// The bar above a case from the Errors page: its true answer, its neighbours, its tags and notes.
import { byId, fill, h } from "dom";
import { address, post } from "pages/server";

export const caseVideo = (view, key) => `case:${view.dataset}:${key}`;

export const caseAddress = (view, key) =>
  address(view.against ? "/compare" : "/", { case: key, from: JSON.stringify(view) });

export class CaseBar {
  /** `open` is called with each case that the bar moves to. */
  constructor(view, open) {
    Object.assign(this, { view, open, root: byId("case") });
    addEventListener("keydown", ({ key, target, altKey, metaKey, ctrlKey }) => {
      const to = { ArrowLeft: "previous", k: "previous", ArrowRight: "next", j: "next" }[key];
      const busy = altKey || metaKey || ctrlKey || target.closest("input, textarea, select, video");
      if (!busy && !this.root.hidden && this.case[to]) this.go(this.case[to]);
    });
  }

  async go(key) {
    await this.load(key);
    await this.open(this.case);
  }

  async load(key) {
    this.case = await post("errors/case", { view: this.view, key });
    this.draw();
  }

  async mark(kind, text, remove = false) {
    await post("errors/mark", { view: this.view, mark: { key: this.case.case, kind, text, remove } });
    await this.load(this.case.case);
  }

  draw() {
    const { answer, correct, prediction, place, count, tags, notes, cause, video } = this.case;
    const step = (to, label) => h("button", { key: to, disabled: !this.case[to], onclick: () => this.go(this.case[to]) }, label);
    const marks = (kind, texts) => [
      texts.map((text) => h("button.chip", { title: `Remove this ${kind}`, onclick: () => this.mark(kind, text, true) }, text, " ×")),
      h("input", {
        key: kind,
        "aria-label": `Add a ${kind}`,
        placeholder: `Add a ${kind} ↵`,
        onkeydown: ({ key, target }) => void (key === "Enter" && this.mark(kind, target.value)),
      }),
    ];
    this.root.hidden = false;
    fill(this.root,
      h("div.row",
        h("a", { href: address("/errors", { view: JSON.stringify(this.view) }) }, "← Errors"),
        h("span", "True answer: ", h("b", { id: "truth" }, answer)),
        h("span.badge", { class: { good: correct, bad: !correct } }, correct ? "right" : `wrong: ${prediction}`),
        cause && h("span.badge", `${cause.name} (automatic)`),
        h("span.small.soft", video),
        h("span.row.push", place >= 0 && h("span.small.soft", `${place + 1} of ${count} · keys ← →`), step("previous", "Previous"), step("next", "Next"))),
      h("div.row", marks("tag", tags), marks("note", notes)));
  }
}
