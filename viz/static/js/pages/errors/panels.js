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

const mark = (share, colour) => share !== null && h("b", { style: { left: percent(share, 1), "--colour": `var(--${colour})` } });
const points = (each, digits = 1) => signed(100 * each, digits);

/** A slice's columns: one model beside its no-video accuracy, or two models and their difference. */
function sliceColumns({ checkpoint, comparison: other, with_no_video: blind }) {
  if (other?.count) {
    return {
      names: ["n", swatch("blue", checkpoint), swatch("green", other.checkpoint), "difference, 95%"],
      cells: ({ comparison: { count, accuracy, other_accuracy: theirs, difference: gap } }) => (count
        ? [count.toLocaleString("en"), meter(accuracy.value), meter(theirs.value, "green"),
          [h(gap.low > 0 || gap.high < 0 ? "b" : "span", points(gap.value, 0)), gap.low !== null && h("span.small.soft", ` ${points(gap.low, 0)} to ${points(gap.high, 0)}`)]]
        : [0, "", "", ""]),
    };
  }
  return {
    names: ["n", "0 to 100%", swatch("blue", "accuracy, 95%"), ...(blind ? [swatch("grey", "no video")] : [])],
    cells: ({ count, accuracy: { value, low, high }, no_video_accuracy: share }) => [
      count.toLocaleString("en"),
      h("span.range", low !== null && h("i", { style: { left: percent(low, 1), width: percent(high - low, 1) } }), mark(share, "grey"), mark(value, "blue")),
      [percent(value), h("span.small.soft", low === null ? "" : ` ${Math.round(100 * low)}–${Math.round(100 * high)}`)],
      ...(blind ? [share !== null && percent(share)] : [])],
  };
}

const listing = (title, rows) => rows?.length > 0 && h("details", h("summary", title),
  h("ul", rows.slice(0, MORE_ROWS).map((each) => h("li", each)),
    rows.length > MORE_ROWS && h("li", `The report lists all ${rows.length.toLocaleString("en")}.`)));
const leftOver = ({ matching }) => [listing("Which questions are missing", matching?.missing), listing("Which rows are unmatched", matching?.unmatched)];

const tile = (label, value, note) => h("div.card", h("span.soft", label), h("strong", value), h("span.small.soft", note));

export function headline(summary) {
  const { calibration_error: error, unreadable } = summary;
  return [
    summary.count > 0 && h("div.tiles", { id: "figures" },
      tile("Accuracy", percent(summary.accuracy, 1), interval(...summary.accuracy_interval)),
      summary.with_no_video > 0 && tile("With no video", percent(summary.no_video_accuracy, 1), interval(...summary.no_video_accuracy_interval)),
      tile("Questions", summary.count.toLocaleString("en"), `on ${counted(summary.videos, "video")}`),
      error && tile("Calibration error", error.value.toFixed(3), interval(error.low, error.high, (each) => each.toFixed(3))),
      summary.count_mse !== null && tile("Count: squared error", summary.count_mse.toFixed(2), interval(...summary.count_mse_interval, (each) => each.toFixed(2)))),
    summary.notes.length > 0 && h("div.notice", summary.notes.join(" "),
      listing("Which videos", unreadable.map((each) => each.cause)), leftOver(summary)),
  ];
}

export function comparison({ checkpoint, comparison: other }, { pick, isPicked }) {
  if (!other) return null;
  const accuracy = (name, { value, low, high }) => tile(name, percent(value, 1), interval(low, high));
  const filter = (change, count) =>
    h("button.chip", { key: change, "aria-pressed": isPicked({ change }), onclick: () => pick({ change }) }, `${change}: ${count.toLocaleString("en")}`);
  return card("Comparison", `On the ${counted(other.count, "question")} (${counted(other.videos, "video")}) that both answered and neither was trained on.`,
    other.count > 0 && h("div.tiles",
      accuracy(checkpoint, other.accuracy),
      accuracy(other.checkpoint, other.other_accuracy),
      tile("Difference", `${points(other.difference.value)} points`, interval(other.difference.low, other.difference.high, points)),
      h("div.card", h("span.soft", "List the cases"), h("div.row", filter("fixed", other.fixes), filter("broken", other.breaks), filter("compared", other.count)))),
    h("p", other.note), leftOver(other));
}

function slices(summary, page) {
  const names = Object.keys(summary.slices);
  const shown = (names.includes(page.dimension) ? page.dimension : null) ?? names.find((name) => summary.slices[name].length > 1) ?? names[0];
  const all = summary.slices[shown];
  const rows = all.slice(0, page.rows ?? SLICE_ROWS);
  const left = all.length - rows.length;
  const columns = sliceColumns(summary);
  const reading = summary.comparison?.count
    ? `The difference is in points, of ${summary.comparison.checkpoint} over ${summary.checkpoint}, and bold where its interval leaves out 0.`
    : summary.with_no_video ? "Where the two marks meet, the question alone does as well." : "";
  return card("Slices", `Click a row to see its cases. ${reading}`,
    h("div.row", names.map((name) => h("button.chip", { key: name, "aria-pressed": name === shown, onclick: () => page.showSlices(name) }, name))),
    rows.length
      ? table([shown, ...columns.names], rows.map((row) => clickable(page, { [shown]: row.name }, row.name, ...columns.cells(row))))
      : h("p.soft", shown === "tag" ? "No tags yet. Open a case to add one." : "These questions have no types."),
    summary.slice_notes[shown] && h("p.small.soft", summary.slice_notes[shown]),
    left > 0 && h("div.row", h("span.small.soft", `The ${rows.length} largest of ${all.length.toLocaleString("en")}.`),
      h("button.chip", { key: "more", onclick: () => page.showSlices(shown, rows.length + MORE_ROWS) }, `Show ${Math.min(left, MORE_ROWS)} more`)));
}

function worst(summary, page) {
  const { worst_slices: found, slices_searched: searched } = summary;
  const columns = sliceColumns(summary);
  return card("Worst slices", `Of ${searched} searched, each of 30 questions or more. p is corrected for that number.`,
    found.length
      ? table(["slice", ...columns.names, "p"], found.map(({ dimension, slice, p_value: p }) =>
        clickable(page, { [dimension]: slice.name }, [h("span.soft", `${dimension}: `), slice.name], ...columns.cells(slice), p < 0.001 ? "<0.001" : (Math.floor(1000 * p) / 1000).toFixed(3))))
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
  return bins.length > 0 && card("Calibration", "Accuracy at each level of confidence, under the number of questions. Honest bars meet the dashed line.",
    h("svg.chart", { viewBox: "0 0 460 200", role: "group" }, bars,
      h("path", { d: `M${left} ${y(0)}L${left + width} ${y(1)}`, stroke: "var(--soft)", "stroke-dasharray": "4 4", "pointer-events": "none" }),
      [0, 0.5, 1].map((share) => [
        h("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
        h("text", { x: left + width * share, y: y(0) + 15, "text-anchor": "middle" }, percent(share))]),
      h("text", { x: left + width / 2, y: y(0) + 30, "text-anchor": "middle" }, "probability of the best answer")));
}

function causes({ causes: found, right_without_video: lucky, with_no_video: blind, explained }, page) {
  const errors = found?.counts.reduce((total, each) => total + each.count, 0);
  return card("Causes", "Automatic, and named for what was tested. Each error gets the first that applies.",
    found
      ? [errors === 0 ? h("p.soft", "There are no errors.") : table(["cause", "errors", "share"], found.counts.map(({ name, meaning, count }) =>
          clickable(page, { cause: name }, [name, h("div.small.soft", meaning)], count, meter(count / errors)))),
        found.luck && h("p.notice.small", { id: "luck" }, found.luck)]
      : explained ? page.causesControl : h("p.soft", "Testing an error needs the model itself, and only its predictions are here."),
    blind > 0 && h("div", h("button.chip", { onclick: () => page.pick({ outcome: "right without the video" }) }, `Right without the video: ${lucky}`)));
}

export const panels = (summary, page) => summary.count > 0 && [slices, worst, confusions, causes, calibration].map((draw) => draw(summary, page));
