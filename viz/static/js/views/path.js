// The model's path from the video to the answer, drawn with this answer's values.
// Heights are in hundredths of the drawing, so that ribbons meet their boxes at any size.
import { argmax, clipsNamed, h, percent, sum } from "dom";
import { recalled, scaleOf } from "views/lgcam";
import { heatOf, hottestClip } from "views/maps";
import { STAGES, stageNumber } from "views/stages";
import { fullScore, pickedClips, shot } from "views/when";
import { tinted } from "widgets";

/** @import { Shown, View } from "views/explanation" */

const [SCENE_AT, WHOLE_AT, VIDEO_AT, ANSWER_AT] = [21.5, 68.5, 29, 34];
const CLIPS_HEIGHT = 90;
const FULL_WIDTH = 34;
const THINNEST = 2.5;

/** @type {(key: any, start: number[], end: number[], colour: string) => SVGElement} An end is [middle, thickness]. */
const ribbon = (key, [from, first], [to, last], colour) => {
  const edge = (side) => [from + (side * first) / 2, to + (side * last) / 2].map((y) => y.toFixed(2));
  const [[a, b], [c, d]] = [edge(-1), edge(1)];
  return h("path", {
    key,
    d: `M0 ${a}C50 ${a} 50 ${b} 100 ${b}L100 ${d}C50 ${d} 50 ${c} 0 ${c}Z`,
    style: tinted(colour),
  });
};

/** Divides a band among `shares`, from the top down. */
function divided(band, shares) {
  const [middle, thickness] = band;
  const unit = thickness / (sum(shares) || 1);
  return shares.map((share, i) => [
    middle - thickness / 2 + unit * (sum(shares.slice(0, i)) + share / 2),
    unit * share,
  ]);
}

/** @param {View} view */
function lanesOf({ why }) {
  const share = why?.causal === null ? 0 : (why?.reading?.causal_share ?? 0.5);
  const thick = (part) => Math.max(FULL_WIDTH * part, THINNEST);
  return { share, scene: [SCENE_AT, share && thick(share)], whole: [WHOLE_AT, thick(1 - share)] };
}

const rowOf = (clips, number) => [
  ((number + 0.5) * CLIPS_HEIGHT) / clips.length,
  Math.min((0.6 * CLIPS_HEIGHT) / clips.length, FULL_WIDTH),
];
const box = (lane, label, ...children) => h(`span.node.${lane}`, h("small", label), children);
const lacking = (lane, sentence) => h(`span.node.lacking.${lane}`, sentence);
const said = ({ text, probability }) => h("span.says", h("b", text), ` ${percent(probability)}`);
const straight = (view) =>
  ["scene", "whole"].map((name) => ribbon(name, lanesOf(view)[name], lanesOf(view)[name], name));

/** @param {View} view */
function input({ clips, pictures, why, question }) {
  const deck = [...new Set([1, 0.66, 0.33, 0].map((part) => Math.round(part * Math.max(clips.length - 1, 0))))];
  const masked = why?.change?.masked_words ?? [];
  const ends = divided(
    [VIDEO_AT, FULL_WIDTH],
    clips.map(() => 1),
  );
  return {
    boxes: [
      h(
        "span.deck",
        deck.map((number, i) => h("span", { style: { "--depth": deck.length - 1 - i } }, shot(pictures, number))),
      ),
      h(
        "span.node.asked",
        h("span", why ? why.words.map((word, i) => [masked.includes(i) ? h("s", word) : word, " "]) : question),
      ),
    ],
    ribbons: clips.map((clip, i) =>
      ribbon(i, ends[i], clip.dropped ? [rowOf(clips, i)[0], 0] : rowOf(clips, i), "whole"),
    ),
  };
}

/** @param {View} view */
function selection(view) {
  const { clips } = view;
  const lanes = lanesOf(view);
  const whole = divided(
    lanes.whole,
    clips.map((clip) => +!clip.dropped),
  );
  const scene = divided(
    lanes.scene,
    clips.map((clip) => +clip.selected),
  );
  const top = fullScore(clips);
  const row = ({ selected, dropped, score }, i) =>
    h(
      "span.score",
      { class: { picked: selected } },
      h("small", i + 1),
      h("span", h("i", { style: { width: percent(score / top, 1) } })),
      h("small", dropped ? "–" : percent(score)),
    );
  return {
    boxes:
      clips[0].score === null
        ? lacking("both", "This model selects no causal scene.")
        : h("span.scores", { class: { many: clips.length > 10 } }, clips.map(row)),
    ribbons: [
      clips.map(({ dropped }, i) => ribbon(`whole ${i}`, [rowOf(clips, i)[0], dropped ? 0 : 1.5], whole[i], "whole")),
      clips.map(({ selected }, i) =>
        ribbon(`scene ${i}`, selected && lanes.share ? rowOf(clips, i) : [rowOf(clips, i)[0], 0], scene[i], "scene"),
      ),
    ],
  };
}

/** @param {Shown} view */
function door(view) {
  const { why, look } = view;
  const stream = why.lgcam?.[look.stream];
  if (!stream) return { boxes: lacking("both", "This model has no front door."), ribbons: straight(view) };
  const picked = pickedClips(why);
  const names = [...new Set(picked.map((clip) => recalled(stream.entries[clip])).filter(Boolean))];
  const { top, flat } = scaleOf(stream, why.clips);
  const spark = (name) =>
    h(
      "span.spark",
      { style: tinted(name) },
      stream[name].map((weight) => h("i", { style: { height: percent(weight / top) } })),
    );
  const note =
    why.scene_stands_out || why.clips.length === 1 || why.change?.scene_pinned
      ? names.length > 0 && `like “${names.join("”, “")}”`
      : "no clip stands out";
  const favoured = () => `favours clip ${argmax(stream.local.map((weight, i) => weight + stream.global[i])) + 1}`;
  return {
    boxes: [
      why.causal &&
        box("scene", "causal scene", h("b", picked.length ? clipsNamed(picked) : "empty"), h("span.note", note)),
      box(
        "whole",
        "whole video",
        h("span.sparks", spark("local"), spark("global")),
        h("span.note", flat ? "weights nearly even" : favoured()),
      ),
    ],
    ribbons: straight(view),
  };
}

/** @param {Shown} view */
function reading(view) {
  const { why, look, pictures } = view;
  const attention = heatOf(why, { ...look, map: "attention" });
  const evidence = heatOf(why, { ...look, map: "evidence" });
  const picked = pickedClips(why);
  const pictured = (lane, number, heat, label, words) =>
    h(`span.node.pictured.${lane}`, shot(pictures, number, heat), h("span", h("small", label), words));
  const written = why.reading?.answers[0];
  const word = look.word ?? 0;
  const struck = why.change?.masked_words.includes(word);
  const looks =
    attention &&
    !struck &&
    pictured(
      "whole",
      hottestClip(attention),
      attention,
      "co-attention",
      h("span.says", h("b", `“${why.words[word]}”`), h("span.note", `peaks in clip ${hottestClip(attention) + 1}`)),
    );
  return {
    boxes: [
      why.causal &&
        (written && picked.length
          ? pictured("scene", evidence ? hottestClip(evidence) : picked[0], evidence, "close reading", [
              said(written),
              h("span.note", "the scene alone"),
            ])
          : lacking("scene", why.reading ? "Nothing was read." : "This model has no reader.")),
      looks ||
        lacking(
          why.causal ? "whole" : "both",
          struck
            ? "That word is struck out."
            : why.coattention
              ? "Only regions attend to words."
              : "This model has no co-attention.",
        ),
    ],
    ribbons: straight(view),
  };
}

/** @param {Shown} view */
function branches(view) {
  const { why } = view;
  const { share, scene, whole } = lanesOf(view);
  const ends = divided([ANSWER_AT, scene[1] + whole[1]], [scene[1], whole[1]]);
  const weight = (part) => why.reading && h("span.note", `${percent(part)} of the weight`);
  const glance = why.causal ? why.reading?.glance[0] : why.answers[0];
  return {
    boxes: [
      why.causal && box("scene", "causal branch", said(why.causal[0]), weight(share)),
      box("whole", "whole-video branch", glance ? said(glance) : h("span.note", "mixed in"), weight(1 - share)),
    ],
    ribbons: [ribbon("scene", scene, ends[0], "scene"), ribbon("whole", whole, ends[1], "whole")],
  };
}

const PARTS = { input, selection, door, reading, branches };

/** @param {View} view */
export function pathView(view) {
  const scored = view.clips.some((clip) => clip.score !== null);
  return Object.entries(PARTS).map(([name, draw]) => {
    const reached = view.why || name === "input" || (name === "selection" && scored);
    const { boxes, ribbons } = reached
      ? draw(/** @type {Shown} */ (view))
      : { boxes: h("span.node.both.coming"), ribbons: [] };
    return h(
      "button.plain.step",
      {
        key: `stage ${name}`,
        "data-stage": name,
        "aria-pressed": view.look.stage === name,
        onclick: () => view.open(name),
      },
      h("span.title", stageNumber(name), h("b", STAGES[name].title), h("small", STAGES[name].does)),
      h("span.boxes", boxes),
      h("svg.ribbons", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true }, ribbons),
      name !== "branches" && h("i.wire", name === "door" && h("small", "the words skip this stage")),
    );
  });
}
