// What lessons 2 to 4 share: the graph and its controls, beside the estimates and above their sum.
import { graphView } from "course/graph";
import { workingView } from "course/working";
import { h, percent } from "dom";
import { tinted } from "widgets";

export const COLOURS = {
  naive: "whole",
  plain: "whole",
  lgcam: "whole",
  back_door: "blue",
  front_door: "blue",
  truth: "ink",
};

const chance = (share, colour) =>
  h(
    "span.meter.exact",
    h("span.bar", h("i", { style: { width: percent(share, 1), ...tinted(colour) } })),
    percent(share, 1),
  );

function estimateView({ kind, name, chances, effect }) {
  const row = (label, v) => h("tr", h("th", label), h("td", chance(chances[v], COLOURS[kind])));
  return h(
    "div",
    { key: kind },
    h("h3.row", name, h("span.push", effect)),
    chances
      ? h("table.chances.small", h("tbody", row("speeding", 1), row("not speeding", 0)))
      : h("p.small.bad", "Undefined: its sum needs a pair that never occurs."),
  );
}

/** @param {import("course/bench").Bench} bench */
export function storyView(bench, how, ...controls) {
  const { result } = bench;
  const arrows = Object.entries(bench.settings).filter(([name]) => name.includes("_"));
  const estimates = result && [
    h("p.small.soft", "The chance of a near miss, and the effect of speeding on it"),
    result.estimates.map(estimateView),
  ];
  return [
    h(
      "div.pair",
      h("div.stack", graphView({ ...bench.given.arrows, ...Object.fromEntries(arrows) }, how)),
      h("div.stack.figures", { id: "estimates" }, estimates ?? bench.absent()),
    ),
    h("div.stack", controls),
    result && workingView(bench, result.working),
  ];
}
