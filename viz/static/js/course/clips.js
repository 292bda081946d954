// A table with a row for each clip, so that its figures stay beside it on any screen.
import { h, percent } from "dom";
import { tinted } from "widgets";

export const clipCell = (picture, number, picked = false) =>
  h(
    "th",
    { scope: "row" },
    h(
      "span.picture",
      { class: { picked } },
      h("img", { src: picture, alt: picked ? "Picked clip" : "Clip" }),
      h("span.corner", number + 1),
    ),
  );

/** `top` is the share that fills the bar. */
export const shareCell = (share, colour, top = 1) =>
  h("td", percent(share, 1), h("span.bar", h("i", { style: { width: percent(share / top, 1), ...tinted(colour) } })));

export const clipTable = (headings, rows) =>
  h(
    "table.by-clip",
    h(
      "thead",
      h(
        "tr",
        h("th", "Clip"),
        headings.map((each) => h("th", each)),
      ),
    ),
    h(
      "tbody",
      rows.map((cells) => h("tr", cells)),
    ),
  );
