// The stages of the model's path, and the panel that opens the chosen one.
import { clipsNamed, h, percent, timeRange } from "dom";
import { adjustmentView } from "views/adjustment";
import { frontDoorStage } from "views/lgcam";
import { verdictStage } from "views/trust";
import { pickedClips, sceneSentence } from "views/when";
import { answerList, meter, meters, select, swatch, table } from "widgets";

/** @import { Shown, View } from "views/explanation" */

/** @param {Shown} view */
function inputStage({ why }) {
  const { clips, words } = why;
  const range = timeRange({ start: clips[0].start, end: clips[clips.length - 1].end });
  return [
    h(
      "p.first",
      why.duration > 0
        ? `The video (${range}) is cut into ${clips.length} equal clips, and each is encoded on its own.`
        : "A picture is one clip.",
      ` The question is ${words.length} word${words.length > 1 ? "s" : ""}.`,
    ),
    answerList("From the words alone, with no video", why.no_video, "grey"),
    h(
      "p.small.soft",
      "What the model would answer without looking is its shortcut. The video has to move it from there.",
    ),
  ];
}

/** @param {Shown} view */
const selectionStage = ({ why }) => [
  h(
    "p",
    h("b", { id: "scene" }, sceneSentence(why)),
    why.scene_stands_out !== null && [
      " Each clip is scored against the question, and the best few are the scene",
      why.reading ? "; only they are read closely." : ".",
    ],
  ),
];

/** @param {Shown} view */
function readingStage(view) {
  const { why, look } = view;
  const layers = why.coattention?.layers;
  const numbered = (list) => list.map((_, i) => [i, i + 1]);
  const choose = (name) => (value) => view.choose({ [name]: value === "" ? null : +value, map: "attention" });
  return [
    why.reading && [
      h(
        "p",
        "A picture model, the reader, is shown the causal scene's key frames and nothing else. Where it found the answer is the evidence.",
      ),
      answerList("What the reader wrote", why.reading.answers, "orange"),
    ],
    h(
      "p",
      layers
        ? "In co-attention each word looks at regions of the frames, and each region at the words. The maps are the whole-video branch's."
        : "This model has no co-attention.",
    ),
    layers &&
      h(
        "div.row",
        select("Layer", numbered(layers), look.layer ?? layers.length - 1, choose("layer")),
        select("Head", [["", "mean of all"], ...numbered(layers[0].heads)], look.head, choose("head")),
      ),
    why.depths &&
      h(
        "div",
        h("h3", "Weight on each depth of the ResNet, for this question"),
        meters(
          why.depths.map((weight, i) => [`depth ${i + 1}${[" (edges)", "", "", " (objects)"][i]}`, weight, "whole"]),
        ),
      ),
  ];
}

/** @param {Shown} view */
function branchesStage({ why }) {
  const rival = (list, name) =>
    list &&
    !why.answers.some((each) => each.text === list[0].text) &&
    ` ${name} prefers “${list[0].text}” (${percent(list[0].probability)}).`;
  return [
    h(
      "p",
      why.causal
        ? "The network answers twice, from the causal scene and from the whole video, and mixes the two."
        : "This model has one branch, which sees the whole video.",
      why.reading && ` Here the causal branch carries ${percent(why.reading.causal_share)} of the weight.`,
    ),
    table(
      "table.compared",
      [
        "answer",
        swatch("blue", "in all"),
        why.causal && swatch("orange", "causal branch"),
        swatch("grey", "no video"),
      ].filter(Boolean),
      why.answers.map((each, i) =>
        [
          each.text,
          meter(each.probability),
          why.causal && meter(why.compared[i].causal, "orange"),
          meter(why.compared[i].no_video, "grey"),
        ].filter((cell) => cell !== null),
      ),
    ),
    h("p.small.soft", rival(why.causal, "The causal branch"), rival(why.no_video, "With no video it")),
    why.reading && answerList("From a glance at the whole video", why.reading.glance.slice(0, 3), "whole"),
  ];
}

/** @param {Shown} view */
function answerStage(view) {
  const { why } = view;
  const [picked, own] = [pickedClips(why), why.reading?.answers[0] ?? why.causal?.[0]];
  const chosen = why.scene_stands_out && !why.change?.scene_pinned;
  const glance = why.reading?.glance[0];
  return [
    h(
      "p",
      { id: "story" },
      why.search && h("span", { id: "found" }, why.search.sentence, " "),
      chosen ? ["The question fits ", h("mark", clipsNamed(picked)), " best: the causal scene."] : sceneSentence(why),
      own &&
        picked.length > 0 && [
          why.reading ? ` Read closely, ${chosen ? "it" : "the scene"} gave ` : " The causal branch gave ",
          h("b", `“${own.text}”`),
          glance
            ? ["; a glance at all the clips gave ", h("b", `“${glance.text}”`), ". The two are mixed."]
            : ", which is mixed with the whole video's answer.",
        ],
    ),
    verdictStage(view),
  ];
}

/** @param {Shown} view */
const averageStage = ({ adjustment }) => [
  h(
    "p.first",
    "The front door's formula, done literally: keep some clips, take the rest from each of several other videos, and average the answers.",
  ),
  adjustment && h("div.stack", { id: "adjustment" }, adjustmentView(adjustment)),
];

/** `lesson` is [its name in the course, the link's words]. */
export const STAGES = {
  input: {
    title: "Video and words",
    does: "cut into clips and words",
    lesson: ["shortcut", "A shortcut"],
    draw: inputStage,
  },
  selection: {
    title: "Selection",
    does: "keeps the clips that fit best",
    lesson: ["gumbel", "Gumbel-softmax"],
    draw: selectionStage,
  },
  door: { title: "Front door", does: "recalls typical scenes", lesson: ["lgcam", "LGCAM"], draw: frontDoorStage },
  reading: {
    title: "Reading and co-attention",
    does: "finds the words in the frames",
    lesson: ["co-attention", "Co-attention"],
    draw: readingStage,
  },
  branches: {
    title: "Two branches",
    does: "each answers; they are mixed",
    lesson: ["experiment", "Your own experiment"],
    draw: branchesStage,
  },
  answer: {
    title: "How it got there",
    does: "",
    lesson: ["seeing-and-doing", "Seeing and doing"],
    draw: answerStage,
  },
  average: { title: "Front-door averaging", does: "", lesson: ["front-door", "The front door"], draw: averageStage },
};

export const stageNumber = (name) =>
  h("span.number", Object.keys(STAGES).indexOf(name === "average" ? "door" : name) + 1);

/** @param {View} view */
export function stageView(view) {
  const name = view.look.stage;
  const { title, lesson, draw } = STAGES[name];
  return [
    h(
      "header",
      stageNumber(name),
      h("h2", title),
      view.controls &&
        h(
          "a.push",
          { href: view.controls.lesson(lesson[0]), "aria-label": `Lesson: ${lesson[1]}`, title: lesson[1] },
          "Lesson →",
        ),
    ),
    view.why &&
      h("div.stack", { key: name }, draw(/** @type {Shown} */ (view)), h("div.controls", view.controls?.stage(view))),
  ];
}
