import { choice } from "course/controls";
import { trainButton, untrained } from "course/training";
import { h, percent } from "dom";
import { meters, table } from "widgets";

const COLOURS = { plain: "whole", causal: "scene" };
const QUESTIONS = { colour: "what colour", which: "which vehicle", count: "how many people" };

function modelView({ kind, change, test, shifted }) {
  const question = ([name, label]) => [label, percent(test[name]), percent(shifted[name])];
  return h(
    "div.stack",
    h("h3", change),
    meters([
      ["before the shift", test.accuracy, COLOURS[kind]],
      ["after the shift", shifted.accuracy, COLOURS[kind]],
    ]),
    table("table.ruled.small", ["Question", "Before", "After"], Object.entries(QUESTIONS).map(question)),
    shifted.causal_picks !== null &&
      h(
        "p.small.soft",
        `${percent(shifted.causal_picks)} of its picks are the clips with the red light; chance is 25%.`,
      ),
  );
}

const resultView = ({ models, conclusion }) => [
  h("div.pair", models.map(modelView)),
  h("p", h("b", conclusion), " One seed is one sample; another may differ."),
];

/** @param {import("course/bench").Bench} bench */
export default (bench) => [
  h(
    "div.row.apart",
    choice(bench, "shortcut"),
    choice(bench, "strength", (each) => `${each}%`),
    choice(bench, "seed"),
    trainButton(bench, "Train both"),
  ),
  h("div.stack", { id: "outcome" }, bench.result ? resultView(bench.result) : untrained(bench)),
];
