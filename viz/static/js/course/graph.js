// The story's causal graph. An arrow is named by its two ends, such as z_v.
import { h, pressable } from "dom";

/** @type {Record<string, [number, number, string]>} */
const NODES = {
  z: [170, 40, "rush hour"],
  v: [40, 150, "speeding"],
  m: [170, 150, "brakes late"],
  a: [300, 150, "near miss"],
};
const RADIUS = 21;
const AROUND = "v_a";
const BREAKING = [AROUND, "z_m"];

function course(name) {
  const [[x1, y1], [x2, y2]] = name.split("_").map((node) => NODES[node]);
  if (name === AROUND) {
    return { line: `M${x1} 200C${x1} 244 ${x2} 244 ${x2} 208`, tip: [x2, 199], angle: -90, label: [170, 224] };
  }
  const length = Math.hypot(x2 - x1, y2 - y1);
  const [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length];
  const at = (distance) => [x1 + dx * distance, y1 + dy * distance];
  const [x, y] = at(length / 2);
  const side = dx < 0 ? -1 : 1;
  return {
    line: `M${at(RADIUS + 4)}L${at(length - RADIUS - 12)}`,
    tip: at(length - RADIUS - 3),
    angle: (Math.atan2(dy, dx) * 180) / Math.PI,
    label: [x + side * dy * 19, y + 4 - side * dx * 14],
  };
}

function arrow(name, strength, cut) {
  const [from, to] = name.split("_").map((node) => NODES[node][2]);
  const { line, tip, angle, label } = course(name);
  const button = cut && {
    ...pressable(`Cut the arrow from ${from} to ${to}`, () => cut(name)),
    "aria-pressed": !strength,
  };
  return h(
    "g.arrow",
    { key: name, class: { cut: !strength, breaking: BREAKING.includes(name) }, ...button },
    h("path.reach", { d: line }),
    h("path.shaft", { d: line, "stroke-width": 1.2 + 2.5 * strength }),
    h("path.tip", { d: "M0 0l-11 -6v12z", transform: `translate(${tip}) rotate(${angle})` }),
    h("text", { x: label[0], y: label[1] }, strength || "cut"),
  );
}

const node = (name, hidden) => {
  const [x, y, label] = NODES[name];
  return h(
    "g.event",
    { class: { unrecorded: hidden } },
    h("circle", { cx: x, cy: y, r: RADIUS }),
    h("text.symbol", { x, y: y + 6 }, name.toUpperCase()),
    h("text", name === "z" ? { x, y: y - 28 } : { x, y: y + 40 }, label, hidden && " (hidden)"),
  );
};

/**
 * @param {Record<string, number>} arrows
 * @param {{hidden?: boolean, cut?: (name: string) => void}} how
 */
export function graphView(arrows, { hidden = false, cut } = {}) {
  const drawn = Object.keys(arrows).filter((name) => arrows[name] || !BREAKING.includes(name));
  const height = AROUND in arrows ? 242 : 200;
  return h(
    "svg.graph",
    { viewBox: `0 0 340 ${height}`, role: "group", "aria-label": "The causal graph" },
    drawn.map((name) => arrow(name, arrows[name], cut)),
    Object.keys(NODES).map((name) => node(name, hidden && name === "z")),
  );
}
