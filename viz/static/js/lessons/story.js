// The causal graph of lessons 2 to 4, and its estimates, which the app computes exactly.
import { data, fill, h, pressable, signed } from "dom";
import { latest, post } from "pages/server";
import { meter } from "widgets";

const NODES = { z: [170, 44, "rush hour"], v: [44, 150, "speeding"], m: [170, 150, "brakes late"], a: [296, 150, "near miss"] };
const RADIUS = 21;
const ESTIMATES = {
  naive: ["Seeing: P(A | V)", "grey"],
  back_door: ["Back-door estimate", "blue"],
  front_door: ["Front-door estimate", "blue"],
  truth: ["Doing: P(A | do(V)), the truth", "green"],
};

export const effect = ([without, with_]) => with_ - without;
export const points = (estimate) => `${signed(100 * effect(estimate), 1)} points`;
export const estimate = (changes) => post("learn/estimates", { ...data.story, ...changes });

function arrow(name, strength, cut) {
  const [[x1, y1, from], [x2, y2, to]] = name.split("_").map((node) => NODES[node]);
  const length = Math.hypot(x2 - x1, y2 - y1) - 2 * RADIUS - 8;
  const bend = name === "v_a" ? -58 : 0;
  const line = `M0 0Q${length / 2} ${bend} ${length - 7} ${bend / 20}`;
  const transform = `translate(${x1} ${y1}) rotate(${(Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI}) translate(${RADIUS + 4} ${bend / 6})`;
  return h("g.arrow", { transform, class: { cut: !strength }, ...(cut && { ...pressable(`Cut the arrow from ${from} to ${to}`, () => cut(name)), "aria-pressed": !strength }) },
    h("rect", { y: -12, width: length, height: 24, fill: "transparent", stroke: "none" }),
    h("path", { d: line, fill: "none", "stroke-width": 1.2 + 2.5 * strength }),
    h("path", { d: "M0 0l-11 -6v12z", stroke: "none", transform: `translate(${length} 0) rotate(${-bend / 2.2})` }));
}

/** Draws the graph beside the `shown` estimates. */
export function storyBench(bench, { shown, cuttable, hidden, controls }) {
  const [graph, figures, call] = [h("svg.graph", { viewBox: "0 14 340 190", role: "group" }), h("div.stack", { id: "estimates" }), latest()];
  const story = { ...data.story };

  async function change(changes) {
    Object.assign(story, changes);
    const cut = cuttable && ((name) => change({ [name]: story[name] ? 0 : data.story[name] }));
    fill(graph,
      Object.keys(story).filter((name) => name.includes("_") && (story[name] || data.story[name])).map((name) => arrow(name, story[name], cut)),
      Object.entries(NODES).map(([name, [x, y, label]]) => h("g", { class: { "hidden-node": name === "z" && (hidden || story.recorded < 1) } },
        h("circle", { cx: x, cy: y, r: RADIUS }),
        h("text", { x, y: y + 5, "font-weight": 700 }, name.toUpperCase()),
        h("text", name === "z" ? { x: x + 60, y: y - 6 } : { x, y: y + 40 }, label))));
    const found = await call("learn/estimates", story);
    fill(figures, shown.map((name) => {
      const [[label, colour], each] = [ESTIMATES[name], found[name]];
      return h("div", h("h3.row", label, each && h("span.push", points(each))),
        each ? h("table.meters.small", h("tbody", ["not speeding", "speeding"].map((v, i) => h("tr", h("th", { style: { width: "7.5em" } }, v), h("td", meter(each[i], colour))))))
          : h("p.small.bad", "Undefined: it needs a case that never occurs."));
    }));
  }

  fill(bench, h("div.pair", h("div.stack", graph, controls(change)), figures));
  return change({});
}
