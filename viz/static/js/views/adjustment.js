// The front door's averaging as an intervention: P(A | V) beside the adjusted answer.
import { h } from "dom";
import { meter } from "widgets";

/** @param {string[]} columns @param {any[][]} rows */
const table = (columns, rows) =>
  h(
    "table.small",
    { style: { "table-layout": "fixed", "overflow-wrap": "anywhere" } },
    h("thead", h("tr", ...columns.map((name) => h("th", name)))),
    h("tbody", ...rows.map(([name, ...cells]) => h("tr", h("th", name), ...cells.map((cell) => h("td", cell))))),
  );

/** @param {import("api-types").Adjustment} found */
export function adjustmentView({ answers, donors, unreadable, sentence, assumptions }) {
  return [
    h("p", h("b", sentence)),
    table(
      ["answer", "P(A | V)", "adjusted"],
      answers.map((each) => [each.text, meter(each.seen, "grey"), meter(each.adjusted, "blue")]),
    ),
    ...Object.values(unreadable).map((cause) => h("p.small.bad", `Passed over: ${cause}`)),
    h(
      "div.small",
      "The adjusted answer may be called P(A | do(V)) only if all of these hold, and nothing here tests them:",
      h("ul", { style: { margin: "4px 0 0", "padding-left": "20px" } }, ...assumptions.map((each) => h("li", each))),
    ),
    h(
      "details.small",
      h("summary", "The answer with each video"),
      table(
        ["the rest from", "answer", "probability"],
        donors.map(({ video, answer }) => [video, answer.text, meter(answer.probability, "blue")]),
      ),
    ),
  ];
}
