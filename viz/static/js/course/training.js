// The button of a lesson that trains, and what stands where its result will be.
import { h } from "dom";
import { progressBar } from "widgets";

/** @import { Bench } from "course/bench" */

const STARTING = { stage: "Starting", done: 0, total: 1 };

/** @param {Bench} bench */
export function trainButton(bench, label) {
  const needless = Boolean(bench.result || bench.progress || bench.waiting);
  return h("button.primary", { disabled: needless, onclick: () => bench.train() }, bench.result ? "Trained" : label);
}

/** @param {Bench} bench */
export function untrained(bench) {
  const { progress, waiting, failure } = bench;
  if (failure) return h("p.bad", { role: "alert" }, failure);
  if (progress || waiting) {
    return [
      h("div.row", progressBar(progress ?? STARTING), h("button.push", { onclick: () => bench.cancel() }, "Cancel")),
      h("p.small.soft", "Training stops if everyone who waits for it leaves this page or changes the settings."),
    ];
  }
  return bench.loading ? bench.absent() : h("p.soft", "Nobody has trained with these settings yet.");
}
