// One explanation as one instrument. It draws the Explain page, the exported HTML and the notebook.
import { argmax, h, patch } from "dom";
import { answerView } from "views/answer";
import { FIRST_LOOK, heatOf, hottestClip, within } from "views/maps";
import { pathView } from "views/path";
import { Player } from "views/player";
import { searchView } from "views/search";
import { stageView } from "views/stages";
import { rulerView, timelineView } from "views/timeline";
import { whereView } from "views/where";

/** @import { Adjustment, Answer, Clip, Explanation as Why, Look } from "api-types" */

/**
 * @typedef {object} State What is to be drawn.
 * @property {Why | null} why Null until the answer has come.
 * @property {Clip[]} coming The clips, if they are known before the answer.
 * @property {string} question
 * @property {string[]} pictures The addresses of the key frames.
 * @property {string | null} source The address of the video, if it can be played.
 * @property {number | null} word The word to show until one is chosen.
 * @property {Look} look
 * @property {string | null} answer The candidate under test, if not the best.
 * @property {string} untested What to say while the tests are missing.
 * @property {{stage: string, done: number, total: number} | null} progress How far they are.
 * @property {Answer[] | null} withoutGlobal
 * @property {Adjustment | null} adjustment
 * @property {any} controls The live page's means to intervene, from pages/explain/controls.
 *
 * @typedef {object} Derived
 * @property {Clip[]} clips
 * @property {number} clip The one on the large frame.
 * @property {string | undefined} tested
 * @property {import("views/maps").Heat | null} heat
 * @property {number[] | null} region The [clip, row, column] that is pointed at.
 * @property {(changes: Partial<Look>) => void} choose
 * @property {(stage: any) => void} open
 * @property {(clip: number, stage?: any) => void} seek
 *
 * @typedef {State & Derived} View
 * @typedef {View & {why: Why}} Shown
 */

const PANELS = {
  path: pathView,
  answer: answerView,
  stage: stageView,
  where: whereView,
  tools: (view) => view.why && view.controls?.tools(view),
  search: searchView,
  ruler: rulerView,
  timeline: timelineView,
};

export class Explanation {
  /** @type {State} */
  state = {
    why: null,
    coming: [],
    question: "",
    pictures: [],
    source: null,
    word: null,
    look: FIRST_LOOK,
    answer: null,
    untested: "This explanation was made without these tests.",
    progress: null,
    withoutGlobal: null,
    adjustment: null,
    controls: null,
  };
  /** @type {number[] | null} */
  region = null;

  /**
   * `choose` is for a page that keeps the look itself.
   * @param {{choose?: (changes: Partial<Look>) => void, seek?: (clip: number) => void}} hooks
   */
  constructor(root, hooks = {}) {
    this.hooks = hooks;
    const panel = (selector, name, label) => h(selector, { "data-view": name, "aria-label": label });
    const panels = {
      path: panel("section.path", "path", "The model's path"),
      answer: panel("section.card.answer", "answer", "The answer"),
      stage: panel("section.card.opened", "stage", "The chosen stage"),
      where: panel("div.where", "where"),
      tools: panel("div.tools", "tools"),
      search: panel("div.search", "search"),
      ruler: h("div.cells.ticks", { "aria-hidden": true }),
      timeline: panel("div.tracks", "timeline"),
    };
    this.panels = panels;
    panels.stage.tabIndex = 0;
    this.root = h("div.instrument", { hidden: true });
    this.player = new Player(this.root, (region) => this.point(region));
    const { screen, transport, scrubber } = this.player;
    this.root.append(
      h(
        "div.bench-top",
        panels.path,
        h(
          "section.editor",
          { "aria-label": "The video and its timeline" },
          h("div.monitor", screen, h("div.desk", panels.where, panels.tools)),
          panels.search,
          h(
            "div.timeline",
            h("div.track.ruler", transport, h("div", panels.ruler, scrubber)),
            panels.timeline,
            h("div.over", h("i.playhead")),
          ),
        ),
      ),
      h("div.aside", panels.answer, panels.stage),
    );
    root.append(this.root);
  }

  get why() {
    return this.state.why;
  }

  /** Starts on another explanation. An exported one says how it was being looked at. */
  show({ why, pictures, word = null }) {
    const { look = FIRST_LOOK, without_global: withoutGlobal = null, adjustment = null } = why;
    this.set({ why, pictures, word, look, withoutGlobal, adjustment });
  }

  /** @param {Partial<State>} changes */
  set(changes) {
    Object.assign(this.state, changes);
    if (changes.why !== undefined && changes.why?.clips !== this.clips) this.region = null;
    const view = this.view();
    this.clips = view.clips;
    this.root.hidden = false;
    this.root.style.setProperty("--clips", view.clips.length || 1);
    this.root.classList.toggle("photo", view.why?.duration === 0);
    this.draw(view, Object.keys(PANELS));
  }

  /** Only the parts that show the map. The rest waits for the next `set`. */
  showMap(look) {
    this.state.look = look;
    this.draw(this.view(), ["where", "tools", "timeline"]);
  }

  /** Only the means to intervene, which are all that a click changes until its answer comes. */
  showControls(controls) {
    this.state.controls = controls;
    const view = this.view();
    const { tools, stage, timeline } = this.panels;
    patch(tools, PANELS.tools(view));
    patch(stage.querySelector(".controls"), controls.stage(view));
    for (const [clip, each] of timeline.querySelectorAll(".handles").entries())
      patch(each, controls.handles(view, clip));
    this.player.showPaint(view);
  }

  draw(view, names) {
    for (const name of names) patch(this.panels[name], PANELS[name](view));
    this.player.show(view);
  }

  point(region) {
    if (String(region) === String(this.region)) return;
    this.region = region;
    patch(this.panels.where, whereView(this.view()));
  }

  /** @returns {View} */
  view() {
    const { why, coming, word, answer } = this.state;
    const look = why ? within(this.state.look, why, word) : { ...this.state.look, clip: null };
    const [clips, heat] = [why?.clips ?? coming, why && heatOf(why, look)];
    const choose = this.hooks.choose ?? ((changes) => this.set({ look: { ...this.state.look, ...changes } }));
    const lit = heat?.grids.some((grid) => grid.flat().some(Boolean));
    return {
      ...this.state,
      look,
      clips,
      heat,
      clip: look.clip ?? (heat && lit ? hottestClip(heat) : Math.max(argmax(clips.map((each) => each.score ?? 0)), 0)),
      tested: why?.attribution?.answer ?? answer ?? why?.answer,
      region: this.region,
      choose,
      open: (stage) => {
        choose({ stage });
        this.panels.stage.scrollTop = 0;
        this.panels.stage.scrollIntoView({ block: "nearest" });
      },
      seek: (clip, stage = look.stage) => {
        choose({ clip, stage });
        this.player.seek(clip);
        this.hooks.seek?.(clip);
      },
    };
  }
}
