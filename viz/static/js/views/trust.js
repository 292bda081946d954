// The verdict on the pictures, and the tests that it rests on.
import { clipsNamed, h, signed } from "dom";
import { extentOf } from "heat";
import { meter, progressBar, signedBar, strip, swatch, table, tinted } from "widgets";

/** @import { Attribution, IntegratedGradients, Occlusion } from "api-types" */

/** @type {Record<import("api-types").Trust["level"], [colour: string, words: string]>} */
export const LEVELS = {
  holds: ["good", "The scene shows why"],
  "any-moment": ["grey", "Any moment would do"],
  partly: ["grey", "The scene partly shows why"],
  fails: ["red", "The scene does not show why"],
  untested: ["grey", "No scene to test"],
  "no-effect": ["grey", "The video made no difference"],
  against: ["grey", "The video counts against it"],
  unlikely: ["grey", "Too unlikely to test"],
};

const strength = (r) =>
  r === null
    ? "flat, so no order to compare"
    : `${signed(r)}, ${r >= 0.6 ? "strong" : r >= 0.3 ? "moderate" : r > -0.3 ? "little or none" : "opposed"}`;

const cell = (label, value, extent) => h("div.clip", signedBar(value, extent), h("span.entries", label));
const legend = (sentence) =>
  h("div.legend", swatch("for", "for the answer"), swatch("against", "against"), h("span", sentence));
const more = (title, ...children) => h("details", { key: title }, h("summary", title), h("div.stack", children));

const agreement = (units) =>
  h(
    "div",
    h("h3", "Do attention and attribution agree?"),
    h(
      "table",
      h(
        "tbody",
        Object.entries(units).map(([unit, r]) => h("tr", h("th", unit), h("td", strength(r)))),
      ),
    ),
    h(
      "p.small.soft",
      Object.keys(units).length ? "Rank correlation, from −1 to +1." : "This model has no attention to compare.",
    ),
  );

/** @param {IntegratedGradients} gradients */
function integrated(gradients, words) {
  const {
    clips,
    whole_question: whole,
    baseline,
    score_difference: total,
    convergence_error: error,
    steps,
  } = gradients;
  const extent = extentOf([...clips, ...gradients.words, whole]);
  return h(
    "div.stack",
    h("h3", "Integrated Gradients, by clip and by word"),
    strip(
      4,
      clips.map((value, i) => cell(`clip ${i + 1}`, value, extent)),
    ),
    strip(
      4,
      words.map((word, i) => cell(word, gradients.words[i], extent)),
      cell("the question as a whole", whole, extent),
    ),
    legend(
      `In log-probability, from a baseline of ${baseline}. They should add up to ${signed(total)}, and miss by ${error.toFixed(3)} after ${steps} steps.`,
    ),
  );
}

/** @param {Occlusion} occlusion */
const occluded = ({ scene, budget, words: falls }, words) => [
  h(
    "p.small",
    scene.length
      ? `The best scene is ${clipsNamed(scene)}: the fewest clips, by Shapley value, that keep most of what the video adds.`
      : "There is no best scene, as the video adds nothing to this answer.",
  ),
  h(
    "p.small.soft",
    `This model shows no attention or gradients, so it was asked again with parts hidden, at most ${budget} times.`,
  ),
  falls &&
    more(
      "By word",
      strip(
        4,
        words.map((word, i) => cell(word, falls[i], extentOf(falls))),
      ),
      legend("How far the answer's log-probability falls when the word is left out."),
    ),
];

/** @param {Attribution} found */
function removals({ answer, trust }, scene) {
  const tested = (name, colour, ...shares) =>
    shares.some((share) => share !== null) && [name, ...shares.map((share) => share !== null && meter(share, colour))];
  const rows = [
    ["whole video", meter(trust.probability), meter(trust.no_video, "grey")],
    tested(scene, "scene", trust.scene_only, trust.scene_removed),
    tested("as many at random", "grey", trust.random_only, trust.random_removed),
  ];
  return table("table.removals", [`Probability of “${answer}”`, "alone", "removed"], rows.filter(Boolean));
}

/** @param {import("views/explanation").Shown} view */
export function verdictStage({ why, untested, progress, controls }) {
  const found = why.attribution;
  const reading = "These tests change the input, and ask again. They do not say whether the answer is right.";
  const title = h("h3.asks", "Do the pictures show why?");
  if (!found) return [title, h("p.waiting", progress ? progressBar(progress) : untested), h("p.small.soft", reading)];
  const { trust, occlusion, integrated_gradients: gradients, shapley_error: errors } = found;
  const scene = occlusion ? "best scene" : "causal scene";
  return [
    title,
    h("p.verdict", { id: "verdict", style: tinted(LEVELS[trust.level][0]) }, trust.verdict),
    removals(found, scene),
    occlusion && occluded(occlusion, why.words),
    more(
      occlusion ? "About these tests" : "About these tests, and Integrated Gradients",
      h(
        "p.small",
        reading,
        trust.rank &&
          ` By what its removal costs, the ${scene} is number ${trust.rank} of ${trust.scenes} scenes of its size.`,
        ` A clip's measured effect is its Shapley value for log p(“${found.answer}”).`,
        errors && ` These are sampled, with a standard error of up to ${Math.max(...errors).toFixed(2)}.`,
      ),
      controls && h("a.small", { href: controls.audit }, "How often do this model's pictures hold? Its audit →"),
      gradients
        ? [agreement(trust.agreement), integrated(gradients, why.words)]
        : !occlusion && h("p.waiting", untested),
    ),
  ];
}
