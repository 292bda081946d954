// The front door's averaging as an intervention: P(A | V) beside the adjusted answer.
import { h } from "dom";
import { meter, table } from "widgets";

/** @param {import("api-types").Adjustment} found */
export function adjustmentView({ answers, donors, unreadable, sentence, assumptions }) {
  return [
    h("p", h("b", sentence)),
    table(
      "table.adjusted.small",
      ["answer", "P(A | V)", "adjusted"],
      answers.map((each) => [each.text, meter(each.seen, "grey"), meter(each.adjusted, "blue")]),
    ),
    ...Object.values(unreadable).map((cause) => h("p.small.bad", `Passed over: ${cause}`)),
    h(
      "details.small",
      { key: "assumptions" },
      h("summary", `It is P(A | do(V)) only under ${assumptions.length} untested assumptions`),
      h(
        "ul.assumed",
        assumptions.map((each) => h("li", each)),
      ),
    ),
    h(
      "details.small",
      h("summary", "The answer with each video"),
      table(
        "table.adjusted.small",
        ["the rest from", "answer", "probability"],
        donors.map(({ video, answer }) => [video, answer.text, meter(answer.probability, "blue")]),
      ),
    ),
  ];
}
