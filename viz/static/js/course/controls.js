// A control for one of a bench's settings. Each offers only the values that the lesson declares.
import { DEFAULTS, labelOf, sameResult, sent, valuesOf } from "course/settings";
import { h } from "dom";
import { options } from "widgets";

/** @import { Bench } from "course/bench" */

const written = (value) => String(value).replace("-", "−");

/** @param {Bench} bench */
export function range(bench, name) {
  const values = valuesOf(name);
  const gap = +(values[1] - values[0]).toFixed(6);
  const even = values.every((value, i) => Math.abs(values[0] + i * gap - value) < 1e-6);
  const [places, step] = even ? [values, gap] : [[...values.keys()], 1];
  const place = () => places[values.indexOf(bench.settings[name])];
  const oninput = ({ target }) => {
    bench.change({ [name]: values[Math.round((target.value - places[0]) / step)] });
    // The thumb stops where the setting did.
    target.value = place();
  };
  const shown = written(bench.settings[name]);
  const limits = { min: places[0], max: places.at(-1), step };
  return h(
    "label.setting",
    { key: name },
    h("span", labelOf(name)),
    h("input", { type: "range", ...limits, value: place(), "aria-valuetext": shown, oninput }),
    h("span.value", { "aria-hidden": true }, shown),
  );
}

/**
 * @param {Bench} bench
 * @param {(value: any) => string} named
 */
export function menu(bench, name, named = written) {
  const values = valuesOf(name);
  const onchange = ({ target }) => bench.change({ [name]: values[target.selectedIndex] });
  const pairs = values.map((value) => [value, named(value)]);
  return h(
    "select",
    { key: name, "aria-label": labelOf(name), disabled: values.length < 2, onchange },
    options(pairs, bench.settings[name]),
  );
}

/** @type {typeof menu} */
export const choice = (bench, name, named) => h("label.row", { key: name }, labelOf(name), menu(bench, name, named));

/**
 * @param {Bench} bench
 * @param {(value: any) => any} named
 */
export function chips(bench, name, named = written) {
  const chip = (value) =>
    h(
      "button.chip",
      { "aria-pressed": value === bench.settings[name], onclick: () => bench.change({ [name]: value }) },
      named(value),
    );
  return h(
    "div.row",
    { key: name, role: "group", "aria-label": labelOf(name) },
    h("span", labelOf(name)),
    valuesOf(name).map(chip),
  );
}

/** @param {Bench} bench */
export function tick(bench, name) {
  const onchange = ({ target }) => bench.change({ [name]: target.checked });
  return h(
    "label.row",
    { key: name },
    h("input", { type: "checkbox", checked: bench.settings[name], onchange }),
    labelOf(name),
  );
}

/**
 * Goes on to the setting's next value, and from its last to its first.
 * @param {Bench} bench
 */
export function next(bench, name, label) {
  const values = valuesOf(name);
  const onclick = () => bench.change({ [name]: values[(values.indexOf(bench.settings[name]) + 1) % values.length] });
  return h("button", { key: name, onclick }, label);
}

/** @param {Bench} bench */
export const reset = (bench) =>
  h(
    "button",
    { key: "reset", disabled: sameResult(bench.settings, DEFAULTS), onclick: () => bench.change(sent(DEFAULTS)) },
    "Reset",
  );
