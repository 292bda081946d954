// The means to intervene, which the views draw where their effects are seen.
// They show the record, not the last reply, so one click never waits for another's answer.
import { clipsNamed, data, h, percent, toggled } from "dom";
import { lessonAddress, modelAddress } from "pages/explain/api";
import { askOf, editsOf } from "pages/explain/record";
import { isSaved } from "pages/explain/results";
import { beforeAndAfter } from "views/answer";
import { pickedClips } from "views/when";
import { columns, icon, progressBar, select, slider, strip } from "widgets";

/** @import { PageRecord } from "pages/explain/record" */
/** @import { Shown } from "views/explanation" */

/** Training uses 1, at which a scene that stands out hardly ever changes. */
const FIRST_NOISE = 4;
const NOISE_STEP = data.site?.draws.step ?? 0.5;
/** A static site has only so many draws, and then goes round again. */
const SEEDS = data.site?.draws.seeds ?? Number.POSITIVE_INFINITY;

const selects = ({ clips, scene_stands_out }) => clips.length > 1 && scene_stands_out !== null;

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

  drawAgain() {
    const [noise, seed] = editsOf(this.record.steps).draw ?? [FIRST_NOISE, 0];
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
  clip({ why }, number) {
    if (!this.editable) return null;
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
    return h(
      "span.handles",
      why.clips.length > 1 &&
        button("pin", `Pin clip ${number + 1} to the causal scene`, scene().includes(number), pin, dropped),
      button("drop", `Drop clip ${number + 1}`, dropped, () => this.do({ drop_clips: [number] })),
    );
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
    const more = {
      input: this.swaps,
      selection: this.scene,
      door: this.branches,
      answer: this.flips,
      average: this.averaging,
    }[view.look.stage];
    return this.editable && more?.call(this, view);
  }

  /** @param {Shown} view */
  swaps({ why }) {
    const donors = [["", "nothing"], ...this.page.others.map((each) => [each.video, each.title])];
    const swap = (label, part) =>
      select(label, donors, this.edits[part], (video) => this.do({ [part]: video || null }));
    return (
      why.clips.length > 1 &&
      h(
        "div.stack.first.fields",
        h("h3", "Swap clips with another video"),
        swap("Keep the scene; take the rest from", "replace_rest"),
        swap("Keep the rest; take the scene from", "replace_scene"),
        this.edits.replace_rest &&
          selects(why) &&
          h(
            "p.small.soft",
            "The paper assumes that the answer does not depend on the rest. With the scene pinned, the causal branch cannot; any change here comes from the whole-video branch.",
          ),
      )
    );
  }

  /** @param {Shown} view */
  scene({ why }) {
    if (!selects(why)) return null;
    const { k, draw } = this.edits;
    const [noise, seed] = draw ?? [FIRST_NOISE, 0];
    const tally = draw && this.results.tallyFor(askOf(this.record));
    const sizes = [["", "as the scores say"], ...why.clips.map((_, i) => [i + 1, i + 1])];
    return h(
      "div.stack.fields",
      select("Scene size", sizes, k, (size) => this.do({ k: +size || null, select: null })),
      h(
        "div.row",
        slider("Gumbel noise", { value: noise, max: 8, step: NOISE_STEP }, (value) => this.draw(value, seed || 1)),
        h("button", { key: "draw", onclick: () => this.drawAgain() }, icon("dice"), "Draw"),
      ),
      !draw &&
        h(
          "p.small.soft",
          "Training adds noise of 1 to the scores, so that every clip gets a chance. Here a draw picks another scene, and the model answers from it.",
        ),
      draw && !tally && h("p.small.waiting", this.results.tally.error?.message ?? "Counting many draws…"),
      tally &&
        h(
          "div.stack",
          { id: "draws" },
          strip(
            tally.picks.length,
            tally.picks.map((share, i) => h("div.clip", columns([[share, "scene"]], 1, 0), h("span.time", i + 1))),
          ),
          h(
            "p.small",
            `Shown is the first draw that moved the scene, if any did. The bars count all ${tally.count} draws, whose answers were `,
            tally.answers.map((each, i) => [i > 0 && ", ", h("b", each.text), ` ${percent(each.probability)}`]),
            ".",
          ),
        ),
    );
  }

  /** @param {Shown} view */
  branches({ why }) {
    const branch = (name) => {
      const on = this.edits[`${name}_branch`] !== false;
      const onchange = () => this.do({ [`${name}_branch`]: on ? false : null });
      return h("label", h("input", { type: "checkbox", key: name, checked: on, onchange }), ` Use the ${name} branch`);
    };
    return why.lgcam && h("div.row", branch("local"), branch("global"));
  }

  /** @param {Shown} view */
  averaging({ why, adjustment }) {
    const { average, checkpoint } = this.record;
    if (!average) return h("div", h("button", { onclick: () => this.average(why, {}) }, "Average this answer"));
    const choose = (changes) => this.average(why, { ...average, ...changes });
    const chip = (clip, number) =>
      h(
        "button.chip",
        {
          key: `keep ${number}`,
          "aria-label": `Keep clip ${number + 1}`,
          "aria-pressed": average.keep.includes(number),
          disabled: clip.dropped,
          onclick: () => choose({ keep: toggled(average.keep, number).sort((a, b) => a - b) }),
        },
        number + 1,
      );
    return h(
      "div.stack.first.fields",
      h("div.row.keeping", { role: "group", "aria-label": "Clips to keep" }, "Keep", why.clips.map(chip)),
      select("Take the rest from", this.results.averagedOver.for({ checkpoint }) ?? [], average.over, (over) =>
        choose({ over }),
      ),
      !adjustment && h("p.waiting", this.results.average.error?.message ?? "Splicing in other videos…"),
    );
  }

  /** @param {Shown} view */
  flips({ why }) {
    const { flip, progress } = this.results;
    if (flip.key === null) return null;
    const found = flip.for(askOf(this.record));
    const offer = (change, what, part) =>
      h(
        "p.row",
        h("span", `Removing ${what} gives “${change.answer.text}” (${percent(change.answer.probability)}).`),
        h("button.push", { onclick: () => this.do({ [part]: change.removed }) }, "Do it"),
      );
    const every = found && found.clips_searched >= why.clips.filter((clip) => !clip.dropped).length;
    const offers = found && [
      found.clips
        ? offer(found.clips, clipsNamed(found.clips.removed), "drop_clips")
        : h(
            "p",
            every
              ? "No removal of clips flips it, not even of them all."
              : `No removal of up to ${found.clips_searched} clips flips it.`,
          ),
      found.words
        ? offer(found.words, found.words.removed.map((i) => `“${why.words[i]}”`).join(" and "), "mask_words")
        : h("p", `No removal of up to ${found.words_searched} words flips it.`),
    ];
    const waiting =
      flip.error?.message ??
      (progress ? progressBar(progress) : "Trying removals of clips and of words, smallest first…");
    return h(
      "div.stack.first.offers",
      { id: "smallest", "aria-live": "polite" },
      h("h3", "The smallest change that flips the answer"),
      offers ?? h("p.waiting", waiting),
    );
  }
}
