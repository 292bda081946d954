import { h, listed, signed } from "dom";
import { heading, meters, signedBar, strip, swatch } from "widgets";

export const LEVELS = {
  holds: ["green", "The scene shows why"],
  "any-moment": ["blue", "Any moment would do"],
  partly: ["orange", "The scene partly shows why"],
  fails: ["red", "The scene does not show why"],
  untested: ["grey", "No scene to test"],
  "no-effect": ["grey", "The video made no difference"],
  against: ["grey", "The video counts against it"],
  unlikely: ["grey", "Too unlikely to test"],
};

const strength = (r) => (r === null ? "flat, so no order to compare" : `${signed(r)}, ${r >= 0.6 ? "strong" : r >= 0.3 ? "moderate" : r > -0.3 ? "little or none" : "opposed"}`);

const cell = (label, value, extent) => h("div.clip", signedBar(value, extent), h("span.entries", label));
const extentOf = (values) => Math.max(0.25, ...values.map(Math.abs));
const legend = (sentence) => h("div.legend", swatch("orange", "for the answer"), swatch("blue", "against"), h("span", sentence));

const agreement = (units) => h("div", h("h3", "Do attention and attribution agree?"),
  h("table", h("tbody", Object.entries(units).map(([unit, r]) => h("tr", h("th", unit), h("td", strength(r)))))),
  h("p.small.soft", Object.keys(units).length ? "Rank correlation, from −1 to +1." : "This model has no attention to compare."));

const bestScene = ({ scene, budget }) => h("div", h("h3", "The best scene"),
  h("p", scene.length
    ? `Clip${scene.length > 1 ? "s" : ""} ${listed(scene)}: the fewest clips, by Shapley value, that keep most of what the video adds.`
    : "There is none, as the video adds nothing to this answer."),
  h("p.small.soft", `This model shows no attention or gradients, so it was asked again with parts hidden, at most ${budget} times.`));

function integrated(gradients, words, clips) {
  const extent = extentOf([...gradients.clips, ...gradients.words, gradients.whole_question]);
  return [
    strip(clips.length, h("h3", "Integrated Gradients, by clip"), gradients.clips.map((value, i) => cell(`clip ${i + 1}`, value, extent))),
    strip(clips.length, h("h3", "By word"), words.map((word, i) => cell(word, gradients.words[i], extent)), cell("the question as a whole", gradients.whole_question, extent)),
    legend(`In log-probability, from a baseline of ${gradients.baseline}. They should add up to ${signed(gradients.score_difference)}, and miss by ${gradients.convergence_error.toFixed(3)} after ${gradients.steps} steps.`),
  ];
}

const leftOut = ({ words: falls }, words) => falls && [
  strip(8, h("h3", "By word"), words.map((word, i) => cell(word, falls[i], extentOf(falls)))),
  legend("How far the answer's log-probability falls when the word is left out."),
];

export function trustView(view, tools) {
  const { attribution: found, words, clips } = view.why;
  const head = heading("Do the pictures show why?", "These tests move the input. They do not say whether the answer is right.", view.auditLink);
  if (!found) return [head, h("p.soft.waiting", view.trouble ?? "Testing…")];
  const { trust, occlusion, integrated_gradients: gradients } = found;
  const scene = occlusion ? "best scene" : "causal scene";
  const tests = [
    ["the whole video", trust.probability, "blue"],
    [`only the ${scene}`, trust.scene_only, "orange"],
    ["only as many random clips", trust.random_only ?? null, "grey"],
    [`${scene} removed`, trust.scene_removed, "orange"],
    ["as many random clips removed", trust.random_removed, "grey"],
    ["no video", trust.no_video, "grey"],
  ].filter(([, share]) => share !== null);
  return [
    head,
    h("p.verdict", { id: "verdict", style: { "--colour": `var(--${LEVELS[trust.level][0]})` } }, trust.verdict),
    tools,
    h("div.pair",
      h("div", h("h3", `Probability of “${found.answer}” with…`), meters(tests),
        trust.rank && h("p.small.soft", `By what its removal costs, the ${scene} is number ${trust.rank} of ${trust.scenes} scenes of its size.`)),
      occlusion ? bestScene(occlusion) : agreement(trust.agreement)),
    occlusion ? leftOut(occlusion, words) : integrated(gradients, words, clips),
  ];
}
