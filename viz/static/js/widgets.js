// Small pieces that the views, the pages and the lessons share.
import { h, percent, signed } from "dom";

const tinted = (colour) => ({ "--colour": `var(--${colour})` });

export const swatch = (colour, text) => h("span", h("i.key", { style: tinted(colour) }), text);

export const meter = (share, colour = "blue") =>
  h("span.meter", h("span.bar", h("i", { style: { width: percent(share, 1), ...tinted(colour) } })), percent(share));

/** Rows of [label, share, colour], on one scale from 0 to 100%. */
export const meters = (rows) =>
  h("table.meters", h("tbody", rows.map(([label, share, colour]) => h("tr", h("th", label), h("td", meter(share, colour))))));

export const answerList = (title, answers, colour) =>
  h("div", h("h3", title), meters(answers.map((each) => [each.text, each.probability, colour])));

/** One clip's bars, as [share, colour]. `top` fills the height, and `even` gets a dashed line. */
export const columns = (bars, top, even) =>
  h("span.columns", { style: { "--even": percent(even / top, 1) } },
    bars.map(([share, colour]) =>
      h("i", { style: { height: percent(Math.min(share / top, 1), 1), ...tinted(colour) } }, h("span", percent(share)))));

export function signedBar(value, extent) {
  const width = percent(Math.min(Math.abs(value) / extent, 1) / 2, 1);
  const style = { width, [value < 0 ? "right" : "left"]: "50%", ...tinted(value < 0 ? "blue" : "orange") };
  return h("span.signed", h("i", { style }), h("span", signed(value)));
}

export const strip = (count, ...children) => h("div.strip", { style: { "--clips": Math.max(count, 4) } }, children);

/** A panel's title, how to read it, and the lesson that has its equation. */
export const heading = (title, reading, link) =>
  h("header", h("h2", title), h("p", reading), link && h("a", { href: link[1] }, `${link[0]} →`));

export const options = (pairs, chosen) =>
  pairs.map(([value, label]) => h("option", { value, selected: String(value) === String(chosen ?? "") }, label));

export const select = (label, pairs, chosen, change) =>
  h("label.row", label, h("select", { key: label, onchange: ({ target }) => change(target.value) }, options(pairs, chosen)));

export function slider(label, { value, min = 0, max = 1, step = 0.05 }, change) {
  const output = h("output", value);
  const oninput = ({ target }) => change(+(output.value = target.value));
  return h("label.slider", label, h("input", { type: "range", min, max, step, value, oninput, key: label }), output);
}

export const progressBar = ({ stage, done, total }) =>
  h("span.row", h("progress", { max: total, value: done, "aria-label": stage }), stage, total > 1 && `, ${done} of ${total}`);
