// The figures about a run. `pick` filters the cases by what was clicked.
import { h, percent, pressable, signed } from "dom";
import { heading, meter, swatch } from "widgets";

const SLICE_ROWS = 12;
const MORE_ROWS = 200;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const interval = (low, high, form = (each) => percent(each, 1)) => (low === null ? "too few videos for an interval" : `${form(low)} to ${form(high)}`);
const card = (title, reading, ...body) => h("section.card", { "aria-label": title }, heading(title, reading), body);
const table = (names, rows) => h("div.scroll", h("table.ruled.slices", h("thead", h("tr", names.map((name) => h("th", name)))), h("tbody", rows)));

function clickable({ pick, isPicked }, filters, label, ...cells) {
  return h("tr.clickable", { class: { chosen: isPicked(filters) }, onclick: () => pick(filters) },
    h("th", h("button.plain", { key: JSON.stringify(filters) }, label)), cells.map((cell) => h("td", cell)));
}

function sliceRow(page, dimension, label, { name, count, accuracy: { value, low, high }, no_video_accuracy: blind }, ...more) {
  const mark = (share, colour) => h("b", { style: { left: percent(share, 1), "--colour": `var(--${colour})` } });
  const range = h("span.range", low !== null && h("i", { style: { left: percent(low, 1), width: percent(high - low, 1) } }), mark(blind, "grey"), mark(value, "blue"));
  const spread = h("span.small.soft", low === null ? "" : ` ${Math.round(100 * low)}–${Math.round(100 * high)}`);
  return clickable(page, { [dimension]: name }, label, count.toLocaleString("en"), range, [percent(value), spread], percent(blind), ...more);
}

const tile = (label, value, note) => h("div.card", h("span.soft", label), h("strong", value), h("span.small.soft", note));

export function headline(summary) {
  const { calibration_error: error, unreadable } = summary;
  return [
    summary.count > 0 && h("div.tiles", { id: "figures" },
      tile("Accuracy", percent(summary.accuracy, 1), interval(...summary.accuracy_interval)),
      tile("With no video", percent(summary.no_video_accuracy, 1), interval(...summary.no_video_accuracy_interval)),
      tile("Questions", summary.count.toLocaleString("en"), `on ${counted(summary.videos, "video")}`),
      tile("Calibration error", error.value.toFixed(3), interval(error.low, error.high, (each) => each.toFixed(3))),
      summary.count_mse !== null && tile("Count: squared error", summary.count_mse.toFixed(2), interval(...summary.count_mse_interval, (each) => each.toFixed(2)))),
    summary.notes.length > 0 && h("div.notice", summary.notes.join(" "),
      unreadable.length > 0 && h("details", h("summary", "Which videos"),
        h("ul", unreadable.slice(0, MORE_ROWS).map((each) => h("li", each.cause)),
          unreadable.length > MORE_ROWS && h("li", `The report lists all ${unreadable.length.toLocaleString("en")}.`)))),
  ];
}

export function comparison({ checkpoint, comparison: other }, { pick, isPicked }) {
  if (!other) return null;
  const points = (each) => signed(100 * each, 1);
  const accuracy = (name, { value, low, high }) => tile(name, percent(value, 1), interval(low, high));
  const filter = (change, count) =>
    h("button.chip", { key: change, "aria-pressed": isPicked({ change }), onclick: () => pick({ change }) }, `${change}: ${count.toLocaleString("en")}`);
  return card("Comparison", `On the ${counted(other.count, "question")} (${counted(other.videos, "video")}) that both answered and neither was trained on.`,
    other.count > 0 && h("div.tiles",
      accuracy(checkpoint, other.accuracy),
      accuracy(other.checkpoint, other.other_accuracy),
      tile("Difference", `${points(other.difference.value)} points`, interval(other.difference.low, other.difference.high, points)),
      h("div.card", h("span.soft", "List the cases"), h("div.row", filter("fixed", other.fixes), filter("broken", other.breaks), filter("compared", other.count)))),
    h("p", other.note));
}

function slices(summary, page) {
  const names = Object.keys(summary.slices);
  const shown = page.dimension ?? names.find((name) => summary.slices[name].length > 1) ?? names[0];
  const all = summary.slices[shown];
  const rows = all.slice(0, page.rows ?? SLICE_ROWS);
  const left = all.length - rows.length;
  return card("Slices", "Click a row to see its cases. Where the two marks meet, the question alone does as well.",
    h("div.row", names.map((name) => h("button.chip", { key: name, "aria-pressed": name === shown, onclick: () => page.showSlices(name) }, name))),
    rows.length
      ? table([shown, "n", "0 to 100%", swatch("blue", "accuracy, 95%"), swatch("grey", "no video")], rows.map((row) => sliceRow(page, shown, row.name, row)))
      : h("p.soft", shown === "tag" ? "No tags yet. Open a case to add one." : "These questions have no types."),
    summary.slice_notes[shown] && h("p.small.soft", summary.slice_notes[shown]),
    left > 0 && h("div.row", h("span.small.soft", `The ${rows.length} largest of ${all.length.toLocaleString("en")}.`),
      h("button.chip", { key: "more", onclick: () => page.showSlices(shown, rows.length + MORE_ROWS) }, `Show ${Math.min(left, MORE_ROWS)} more`)));
}

function worst({ worst_slices: found, slices_searched: searched }, page) {
  return card("Worst slices", `Of ${searched} searched, each of 30 questions or more. p is corrected for that number.`,
    found.length
      ? table(["slice", "n", "0 to 100%", "accuracy, 95%", "no video", "p"], found.map(({ dimension, slice, p_value: p }) =>
        sliceRow(page, dimension, [h("span.soft", `${dimension}: `), slice.name], slice, p < 0.001 ? "<0.001" : (Math.floor(1000 * p) / 1000).toFixed(3))))
      : h("p.soft", "None is worse than the rest beyond chance."));
}

function confusions({ confusions: found }, page) {
  return found.length > 0 && card("Confusions", "The commonest wrong answers.",
    table(["right answer → prediction", "times", ""], found.map(({ answer, prediction, count }) =>
      clickable(page, { answer, prediction, outcome: "wrong" }, [answer, " → ", h("span.bad", prediction)], count,
        h("span.bar", { style: { "min-width": "110px" } }, h("i", { style: { width: percent(count / found[0].count) } }))))));
}

function calibration({ calibration: bins }, { pick, isPicked }) {
  const [left, width, top, height] = [40, 400, 16, 150];
  const y = (share) => top + height * (1 - share);
  const bars = bins.map(({ bin, count, accuracy }) => {
    const filters = { confidence: String(bin) };
    const x = left + (bin * width) / 10;
    return h("g", pressable(`${10 * bin} to ${10 * bin + 10}% sure: ${percent(accuracy)} right, of ${count}`, () => pick(filters)),
      h("rect", { x, y: top, width: width / 10, height, fill: "transparent" }),
      h("rect", { x: x + 2, y: y(accuracy) - 1, width: width / 10 - 4, height: height * accuracy + 1, rx: 2, fill: `var(--${isPicked(filters) ? "orange" : "blue"})` }),
      h("text", { x: x + width / 20, y: top - 6, "text-anchor": "middle" }, count));
  });
  return card("Calibration", "Accuracy at each level of confidence, under the number of questions. Honest bars meet the dashed line.",
    h("svg.chart", { viewBox: "0 0 460 200", role: "group" }, bars,
      h("path", { d: `M${left} ${y(0)}L${left + width} ${y(1)}`, stroke: "var(--soft)", "stroke-dasharray": "4 4", "pointer-events": "none" }),
      [0, 0.5, 1].map((share) => [
        h("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
        h("text", { x: left + width * share, y: y(0) + 15, "text-anchor": "middle" }, percent(share))]),
      h("text", { x: left + width / 2, y: y(0) + 30, "text-anchor": "middle" }, "probability of the best answer")));
}

function causes({ causes: found, right_without_video: lucky }, page) {
  const errors = found?.counts.reduce((total, each) => total + each.count, 0);
  return card("Causes", "Automatic, and named for what was tested. Each error gets the first that applies.",
    found
      ? [errors === 0 ? h("p.soft", "There are no errors.") : table(["cause", "errors", "share"], found.counts.map(({ name, meaning, count }) =>
          clickable(page, { cause: name }, [name, h("div.small.soft", meaning)], count, meter(count / errors)))),
        found.luck && h("p.notice.small", { id: "luck" }, found.luck)]
      : page.causesControl,
    h("div", h("button.chip", { onclick: () => page.pick({ outcome: "right without the video" }) }, `Right without the video: ${lucky}`)));
}

export const panels = (summary, page) => summary.count > 0 && [slices, worst, confusions, causes, calibration].map((draw) => draw(summary, page));
