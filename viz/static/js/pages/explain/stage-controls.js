// The means to intervene that each stage of the path opens with.
import { clipsNamed, data, h, percent, toggled } from "dom";
import { askOf } from "pages/explain/record";
import { selects } from "views/when";
import { columns, icon, progressBar, select, slider, strip } from "widgets";

/** @typedef {(controls: import("pages/explain/controls").Controls, view: import("views/explanation").Shown) => any} StageControls */

const NOISE_STEP = data.site?.draws.step ?? 0.5;

/** @type {StageControls} */
function swaps(controls, { why }) {
  const donors = [["", "nothing"], ...controls.page.others.map((each) => [each.video, each.title])];
  const swap = (label, part) =>
    select(label, donors, controls.edits[part], (video) => controls.do({ [part]: video || null }));
  return (
    why.clips.length > 1 &&
    h(
      "div.stack.first.fields",
      h("h3", "Swap clips with another video"),
      swap("Keep the scene; take the rest from", "replace_rest"),
      swap("Keep the rest; take the scene from", "replace_scene"),
      controls.edits.replace_rest &&
        selects(why) &&
        h(
          "p.small.soft",
          "The paper assumes that the answer does not depend on the rest. With the scene pinned, the causal branch cannot; any change here comes from the whole-video branch.",
        ),
    )
  );
}

/** @type {StageControls} */
function scene(controls, { why }) {
  if (!selects(why)) return null;
  const { k, draw } = controls.edits;
  const [noise, seed] = controls.lastDraw;
  const tally = draw && controls.results.tallyFor(askOf(controls.record));
  const sizes = [["", "as the scores say"], ...why.clips.map((_, i) => [i + 1, i + 1])];
  return h(
    "div.stack.fields",
    select("Scene size", sizes, k, (size) => controls.do({ k: +size || null, select: null })),
    h(
      "div.row",
      slider("Gumbel noise", { value: noise, max: 8, step: NOISE_STEP }, (value) => controls.draw(value, seed || 1)),
      h("button", { key: "draw", onclick: () => controls.drawAgain() }, icon("dice"), "Draw"),
    ),
    !draw &&
      h(
        "p.small.soft",
        "Training adds noise of 1 to the scores, so that every clip gets a chance. Here a draw picks another scene, and the model answers from it.",
      ),
    draw && !tally && h("p.small.waiting", controls.results.tally.error?.message ?? "Counting many draws…"),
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

/** @type {StageControls} */
function branches(controls, { why }) {
  const branch = (name) => {
    const on = controls.edits[`${name}_branch`] !== false;
    const onchange = () => controls.do({ [`${name}_branch`]: on ? false : null });
    return h("label", h("input", { type: "checkbox", key: name, checked: on, onchange }), ` Use the ${name} branch`);
  };
  return why.lgcam && h("div.row", branch("local"), branch("global"));
}

/** @type {StageControls} */
function averaging(controls, { why, adjustment }) {
  const { average, checkpoint } = controls.record;
  if (!average) return h("div", h("button", { onclick: () => controls.average(why, {}) }, "Average this answer"));
  const choose = (changes) => controls.average(why, { ...average, ...changes });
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
    select("Take the rest from", controls.results.averagedOver.for({ checkpoint }) ?? [], average.over, (over) =>
      choose({ over }),
    ),
    !adjustment && h("p.waiting", controls.results.average.error?.message ?? "Splicing in other videos…"),
  );
}

/** @type {StageControls} */
function flips(controls, { why }) {
  const { flip, progress } = controls.results;
  if (flip.key === null) return null;
  const found = flip.for(askOf(controls.record));
  const offer = (change, what, part) =>
    h(
      "p.row",
      h("span", `Removing ${what} gives “${change.answer.text}” (${percent(change.answer.probability)}).`),
      h("button.push", { onclick: () => controls.do({ [part]: change.removed }) }, "Do it"),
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

/** @type {Record<string, StageControls>} */
export const STAGE_CONTROLS = { input: swaps, selection: scene, door: branches, answer: flips, average: averaging };
