// What the Errors page's headline and its panels share.
import { h, signed } from "dom";

/** The most rows that are added to the page at once. */
export const MORE_ROWS = 200;

export const card = (title, reading, ...body) =>
  h("section.card", { "aria-label": title }, h("header", h("h2", title), h("p", reading)), body);

export const points = (each, digits = 1) => signed(100 * each, digits);
