// Small pieces that the views, the pages and the lessons share.
import { h, percent, signed } from "dom";

export const tinted = (colour) => ({ "--colour": `var(--${colour})` });

export const swatch = (colour, text) => h("span", h("i.key", { style: tinted(colour) }), text);

export const meter = (share, colour = "blue") =>
  h("span.meter", h("span.bar", h("i", { style: { width: percent(share, 1), ...tinted(colour) } })), percent(share));

/** Rows of [label, share, colour], on one scale from 0 to 100%. */
export const meters = (rows) =>
  h(
    "table.meters",
    h(
      "tbody",
      rows.map(([label, share, colour]) => h("tr", h("th", label), h("td", meter(share, colour)))),
    ),
  );

/** Each row begins with its name. */
export const table = (selector, headings, rows) =>
  h(
    selector,
    h(
      "thead",
      h(
        "tr",
        headings.map((each) => h("th", each)),
      ),
    ),
    h(
      "tbody",
      rows.map(([name, ...cells]) =>
        h(
          "tr",
          h("th", name),
          cells.map((cell) => h("td", cell)),
        ),
      ),
    ),
  );

export const answerList = (title, answers, colour) =>
  h("div", h("h3", title), meters(answers.map((each) => [each.text, each.probability, colour])));

/** One clip's bars, as [share, colour]. `top` fills the height, and `even` gets a dashed line. */
export const columns = (bars, top, even) =>
  h(
    "span.columns",
    { style: { "--even": percent(even / top, 1) } },
    bars.map(([share, colour]) =>
      h("i", { style: { height: percent(Math.min(share / top, 1), 1), ...tinted(colour) } }, h("span", percent(share))),
    ),
  );

export function signedBar(value, extent) {
  const width = percent(Math.min(Math.abs(value) / extent, 1) / 2, 1);
  const style = { width, [value < 0 ? "right" : "left"]: "50%", ...tinted(value < 0 ? "against" : "for") };
  return h("span.signed", h("i", { style }), h("span", signed(value)));
}

export const strip = (count, ...children) => h("div.strip", { style: { "--clips": Math.max(count, 4) } }, children);

export const options = (pairs, chosen) =>
  pairs.map(([value, label]) => h("option", { value, selected: String(value) === String(chosen ?? "") }, label));

export const select = (label, pairs, chosen, change) =>
  h(
    "label.row",
    label,
    h("select", { key: label, onchange: ({ target }) => change(target.value) }, options(pairs, chosen)),
  );

export function slider(label, { value, min = 0, max = 1, step = 0.05 }, change) {
  const oninput = ({ target }) => {
    target.nextSibling.value = target.value;
    change(+target.value);
  };
  return h(
    "label.slider",
    label,
    h("input", { type: "range", min, max, step, value, oninput, key: label }),
    h("output", value),
  );
}

export const progressBar = ({ stage, done, total }) =>
  h(
    "span.row",
    h("progress", { max: total, value: done, "aria-label": stage }),
    stage,
    total > 1 && `, ${done} of ${total}`,
  );

const ICONS = {
  play: "M5 3v10l8-5z",
  pause: "M5 3v10M11 3v10",
  pin: "M6 2h4l-.5 4.5L12 9.5H4l2.5-3zM8 9.5V14",
  drop: "M4 4l8 8M12 4l-8 8",
  undo: "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 010 7H6",
  brush: "M13.5 2.5L7 9M6.5 9.5C4 9 4.5 12 2.5 13c3 1 5.5-.5 4-3.5z",
  dice: "M3 3h10v10H3zM6 6h.01M10 10h.01M10 6h.01M6 10h.01",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5L14 14",
  swap: "M3 5h10l-3-3M13 11H3l3 3",
  door: "M4 14V2h8v12M2 14h12M9.5 8h.01",
};

/** @param {keyof typeof ICONS} name */
export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: ICONS[name] }));
