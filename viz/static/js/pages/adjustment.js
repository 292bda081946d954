// The front door's averaging as an intervention: P(A | V) beside the adjusted answer.
import { fill, h, percent } from "dom";

/**
 * @typedef {{text: string, seen: number, adjusted: number, lowest: number, highest: number}} Adjusted
 * @typedef {{video: string, answer: {text: string, probability: number}}} Donor
 * @typedef {{kept: number[], answers: Adjusted[], donors: Donor[], unreadable: Record<string, string>,
 *   sentence: string, assumptions: string[]}} Adjustment
 * @typedef {{selected: boolean, dropped: boolean}} Clip
 * @typedef {(path: string, body: object, signal?: AbortSignal) => Promise<any>} Post
 * @typedef {{over: string, keep: number[]}} Choice
 */

/** @param {number} share @param {string} colour */
const meter = (share, colour) =>
  h(
    "span.meter",
    h("span.bar", h("i", { style: { width: percent(share, 1), "--colour": `var(--${colour})` } })),
    percent(share),
  );

/** @param {string[]} columns @param {any[][]} rows */
const table = (columns, rows) =>
  h(
    "table.small",
    { style: { "table-layout": "fixed", "overflow-wrap": "anywhere" } },
    h("thead", h("tr", ...columns.map((name) => h("th", name)))),
    h("tbody", ...rows.map(([name, ...cells]) => h("tr", h("th", name), ...cells.map((cell) => h("td", cell))))),
  );

/** @param {Adjustment} found */
export function adjustmentView({ answers, donors, unreadable, sentence, assumptions }) {
  return [
    h("p", h("b", sentence)),
    table(
      ["answer", "as it is: P(A | V)", "adjusted"],
      answers.map((each) => [each.text, meter(each.seen, "grey"), meter(each.adjusted, "blue")]),
    ),
    h(
      "details.small",
      h("summary", "The answer with each video"),
      table(
        ["the rest from", "answer", "probability"],
        donors.map(({ video, answer }) => [video, answer.text, meter(answer.probability, "blue")]),
      ),
    ),
    ...Object.values(unreadable).map((cause) => h("p.small.bad", `Passed over: ${cause}`)),
    h(
      "div.small",
      "The adjusted answer may be called P(A | do(V)) only if all of these hold, and nothing here tests them:",
      h("ul", { style: { margin: "4px 0 0", "padding-left": "20px" } }, ...assumptions.map((each) => h("li", each))),
    ),
  ];
}

/**
 * A panel for one explanation; make a new one when the question or its intervention changes.
 * @param {object} about
 * @param {{checkpoint?: string}} about.ask The request that the explanation answers.
 * @param {Clip[]} about.clips The explanation's.
 * @param {Post} about.post
 * @param {string} about.lesson The address of the lesson on this averaging.
 * @param {Choice | null} [about.chosen] Averages at once with this, as after a reload.
 * @param {(choice: Choice | null) => void} [about.onchoose] Told what is shown, for the address.
 * @returns {Element}
 */
export function adjustmentPanel({ ask, clips, post, lesson, chosen = null, onchoose = () => {} }) {
  const keep = new Set(chosen?.keep ?? clips.flatMap((clip, number) => (clip.selected ? [number] : [])));
  const outcome = h("div.stack", { id: "adjustment", "aria-live": "polite" });
  const over = /** @type {HTMLSelectElement} */ (h("select", { onchange: forget }));
  let request = new AbortController();

  /** Shows what `work` draws, or why it failed. @param {() => Promise<void>} work */
  const attempt = (work) =>
    work().catch((error) => error.name === "AbortError" || fill(outcome, h("p.bad", error.message)));

  function forget() {
    request.abort();
    fill(outcome);
    onchoose(null);
  }

  async function average() {
    request.abort();
    request = new AbortController();
    const { signal } = request;
    fill(outcome, h("p.row.soft", h("progress"), "Splicing in other videos…"));
    await offered;
    const choice = { over: over.value, keep: [...keep].sort((a, b) => a - b) };
    fill(outcome, ...adjustmentView(await post("adjust", { ask, ...choice }, signal)));
    onchoose(choice);
  }

  /** @param {Clip} clip @param {number} number */
  function chip(clip, number) {
    const toggle = () => {
      if (!keep.delete(number)) keep.add(number);
      button.setAttribute("aria-pressed", String(keep.has(number)));
      forget();
    };
    const label = { "aria-label": `Keep clip ${number + 1}`, "aria-pressed": keep.has(number) };
    const button = h("button.chip", { ...label, disabled: clip.dropped, onclick: toggle }, number + 1);
    return button;
  }

  const offered = attempt(async () => {
    /** @type {[string, string][]} */
    const choices = await post("adjust/choices", { checkpoint: ask.checkpoint ?? "default" });
    fill(over, ...choices.map(([value, title]) => h("option", { value, selected: value === chosen?.over }, title)));
  });
  if (chosen) attempt(average);

  return h(
    "div.stack",
    h(
      "p.small.soft",
      "The front door's formula, done literally: keep some clips, take the rest from each of up to 12 other videos, and average the answers. ",
      h("a", { href: lesson }, "See it work"),
    ),
    h("div.row", { role: "group", "aria-label": "Clips to keep" }, "Keep clips", ...clips.map(chip)),
    h(
      "div.row",
      h("label.row", "Take the rest from", over),
      h("button", { onclick: () => attempt(average) }, "Average"),
    ),
    outcome,
  );
}
