// A sum that the student steps through. viz/course/working.py works it out.
import { tex } from "course/math";
import { h } from "dom";

/**
 * @param {import("course/bench").Bench} bench
 * @param {{groups: any[], steps: {say: string, lines: string[], uses: string[]}[]}} working
 */
export function workingView(bench, { groups, steps }, ...more) {
  const shown = Math.min(bench.settings.step, steps.length);
  const used = steps[shown - 1]?.uses ?? [];
  const term = ({ symbol, value }) => h("li", { class: { used: used.includes(symbol) } }, tex(`${symbol} = ${value}`));
  const go = (label, step) =>
    h("button", { key: label, "aria-disabled": step === shown, onclick: () => bench.change({ step }) }, label);
  return h(
    "section.working.figures",
    { id: "working", "aria-label": "Work it through" },
    h("h3", "Work it through"),
    more,
    h(
      "div.groups",
      groups.map(({ meaning, terms }) => h("div", h("p.small.soft", meaning), h("ul", terms.map(term)))),
    ),
    // The buttons stay under the pointer as the steps come.
    h(
      "div.row",
      go("Next step", Math.min(shown + 1, steps.length)),
      go("Back", Math.max(shown - 1, 0)),
      go("Show all", steps.length),
      h(
        "span.small.soft",
        shown ? `Step ${shown} of ${steps.length}` : `${steps.length} steps. Try each on paper first.`,
      ),
    ),
    h(
      "ol.steps",
      { "aria-live": "polite" },
      steps.slice(0, shown).map(({ say, lines }) =>
        h(
          "li",
          h("p", say),
          lines.map((line) => h("p.line", tex(line))),
        ),
      ),
    ),
  );
}
