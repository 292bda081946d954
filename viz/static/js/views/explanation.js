// All the views of one explanation. Choosing a word, clip, layer or head only redraws.
import { data, fill, h } from "dom";
import { answerView } from "views/answer";
import { lgcamView } from "views/lgcam";
import { trustView } from "views/trust";
import { whenView } from "views/when";
import { whereView } from "views/where";

const PANELS = { answer: answerView, when: whenView, where: whereView, lgcam: lgcamView, trust: trustView };

export class Explanation {
  word = 0;
  clip = null;
  layer = null;
  head = null;
  map = "attention";

  /** A live page passes `hooks`: `extras` for each panel, and what to do on a choice. */
  constructor(root, hooks = {}) {
    this.hooks = hooks;
    this.live = Boolean(hooks.extras);
    this.panels = Object.fromEntries((hooks.only ?? Object.keys(PANELS)).map((name) => [name, h("div.stack.panel")]));
    this.cards = Object.fromEntries(Object.entries(this.panels).map(([name, panel]) =>
      [name, h("section.card", { "data-view": name, hidden: true }, panel)]));
    root.append(...Object.values(this.cards));
  }

  lesson(label, name) {
    return this.live && [label, `${data.root}learn/${name}`];
  }

  /** `word` is the one to start on; the last choice stays while the question does. */
  show({ why, pictures, word }, chosen) {
    const same = this.why?.words.join() === why.words.join() && !why.change?.masked_words.includes(this.word);
    if (this.why?.checkpoint !== why.checkpoint) this.layer = this.head = null;
    this.set({ why, pictures, trouble: null, word: chosen in why.words ? chosen : same ? this.word : word ?? 0 });
  }

  set(changes) {
    Object.assign(this, changes);
    for (const name of Object.keys(this.panels)) {
      this.cards[name].hidden = name === "trust" && !this.live && !this.why.attribution;
      fill(this.panels[name], PANELS[name](this, this.hooks.extras?.[name]?.(this)));
    }
    this.hooks.drawn?.(this);
  }

  chooseClip(clip) {
    this.set({ clip });
    this.hooks.seek?.(clip);
  }

  chooseRegion(clip, row, column) {
    if (!this.hooks.blank?.([clip, row, column])) this.hooks.seek?.(clip);
  }
}
