import { range } from "course/controls";
import { storyView } from "course/story";
import { h } from "dom";

export const quick = true;

/** @param {import("course/bench").Bench} bench */
export default (bench) =>
  storyView(
    bench,
    {},
    h(
      "div.pair",
      range(bench, "recorded"),
      h("p.small.soft", "At 1 the record is always right. At 0 it is a coin toss."),
    ),
  );
