// The panels that break a run down. `pick` filters the cases by what was clicked.
import { h, percent } from "dom";
import { Plot } from "pages/charts/plot";
import { card, MORE_ROWS, points } from "pages/errors/parts";
import { meter, swatch } from "widgets";

const SLICE_ROWS = 12;
const COVERAGE = "Accuracy against the share answered";

/** Each panel keeps its plot, and whether its table is open, while the page is redrawn. */
const plots = new Map();
const opened = new Set();

const table = (names, rows) =>
  h(
    "div.scroll",
    h(
      "table.ruled.slices",
      h(
        "thead",
        h(
          "tr",
          names.map((name) => h("th", name)),
        ),
      ),
      h("tbody", rows),
    ),
  );

function clickable({ pick, isPicked }, filters, label, ...cells) {
  return h(
    "tr.clickable",
    { class: { chosen: isPicked(filters) }, onclick: () => pick(filters) },
    h("th", h("button.plain", { key: JSON.stringify(filters) }, label)),
    cells.map((cell) => h("td", cell)),
  );
}

function plot(panel, chart, { pick, isPicked }) {
  if (!plots.has(panel)) plots.set(panel, new Plot(({ filters }) => pick(filters), "List these cases"));
  return plots.get(panel).show(chart, ({ filters }) => isPicked(filters));
}

/** A chart, and under it the same figures as a table, which a keyboard can use. */
const charted = (panel, chart, page, ...numbers) => [
  plot(panel, chart, page),
  h(
    "details.numbers",
    {
      open: opened.has(panel),
      ontoggle: ({ target }) => void (target.open ? opened.add(panel) : opened.delete(panel)),
    },
    h("summary", { key: `table ${panel}` }, "Table"),
    h("div.stack", numbers),
  ),
];

/** A slice's columns: one model beside its no-video accuracy, or two models and their difference. */
function sliceColumns({ checkpoint, comparison: other, with_no_video: blind }) {
  if (other?.count) {
    return {
      names: ["n", swatch("blue", checkpoint), swatch("rival", other.checkpoint), "difference, 95%"],
      cells: ({ comparison: { count, accuracy, other_accuracy: theirs, difference: gap } }) =>
        count
          ? [
              count.toLocaleString("en"),
              percent(accuracy.value),
              percent(theirs.value),
              [
                h(gap.low > 0 || gap.high < 0 ? "b" : "span", points(gap.value, 0)),
                gap.low !== null && h("span.small.soft", ` ${points(gap.low, 0)} to ${points(gap.high, 0)}`),
              ],
            ]
          : [0, "", "", ""],
    };
  }
  return {
    names: ["n", swatch("blue", "accuracy, 95%"), ...(blind ? [swatch("grey", "no video")] : [])],
    cells: ({ count, accuracy: { value, low, high }, no_video_accuracy: share }) => [
      count.toLocaleString("en"),
      [percent(value), h("span.small.soft", low === null ? "" : ` ${Math.round(100 * low)}–${Math.round(100 * high)}`)],
      ...(blind ? [share !== null && percent(share)] : []),
    ],
  };
}

function slices(summary, page) {
  const names = Object.keys(summary.slices);
  const shown =
    (names.includes(page.dimension) ? page.dimension : null) ??
    names.find((name) => summary.slices[name].length > 1) ??
    names[0];
  const all = summary.slices[shown];
  const rows = all.slice(0, page.rows ?? SLICE_ROWS);
  const left = all.length - rows.length;
  const columns = sliceColumns(summary);
  const chart = summary.charts[`By ${shown}`];
  const other = summary.comparison?.count > 0 && summary.comparison.checkpoint;
  return card(
    "Slices",
    `Click a bar to list its cases. ${chart?.reading ?? ""}`,
    h(
      "div.row",
      names.map((name) =>
        h("button.chip", { key: name, "aria-pressed": name === shown, onclick: () => page.showSlices(name) }, name),
      ),
    ),
    summary.slice_notes[shown] && h("p.small.soft", summary.slice_notes[shown]),
    chart
      ? charted(
          "slices",
          chart,
          page,
          table(
            [shown, ...columns.names],
            rows.map((row) => clickable(page, { [shown]: row.name }, row.name, ...columns.cells(row))),
          ),
          other &&
            h(
              "p.small.soft",
              `The difference is in points, of ${other} over ${summary.checkpoint}, and bold where its interval leaves out 0.`,
            ),
          left > 0 &&
            h(
              "div.row",
              h("span.small.soft", `The ${rows.length} largest of ${all.length.toLocaleString("en")}.`),
              h(
                "button.chip",
                { key: "more", onclick: () => page.showSlices(shown, rows.length + MORE_ROWS) },
                `Show ${Math.min(left, MORE_ROWS)} more`,
              ),
            ),
        )
      : h("p.soft", shown === "tag" ? "No tags yet. Open a case to add one." : "These questions have no types."),
  );
}

function worst(summary, page) {
  const { worst_slices: found, slices_searched: searched } = summary;
  if (!searched)
    return card("Worst slices", "", h("p.soft", "Too few questions to search: a slice and the rest each need 30."));
  const columns = sliceColumns(summary);
  return card(
    "Worst slices",
    `Those that are worse than the rest beyond chance, of ${searched} with 30 questions or more.`,
    found.length
      ? charted(
          "worst",
          summary.charts["Worst slices"],
          page,
          table(
            ["slice", ...columns.names, "p"],
            found.map(({ dimension, slice, p_value: p }) =>
              clickable(
                page,
                { [dimension]: slice.name },
                [h("span.soft", `${dimension}: `), slice.name],
                ...columns.cells(slice),
                p < 0.001 ? "<0.001" : (Math.floor(1000 * p) / 1000).toFixed(3),
              ),
            ),
          ),
          h("p.small.soft", "p is corrected for the number of slices searched."),
        )
      : h("p.soft", "None is worse than the rest beyond chance."),
  );
}

function confusions({ confusions: found, charts: { "Most frequent confusions": chart } }, page) {
  return (
    chart &&
    card(
      "Confusions",
      `The commonest mistakes. ${chart.reading}`,
      charted(
        "confusions",
        chart,
        page,
        table(
          ["right answer → prediction", "times"],
          found.map(({ answer, prediction, count }) =>
            clickable(
              page,
              { answer, prediction, outcome: "wrong" },
              [answer, " → ", h("span.bad", prediction)],
              count,
            ),
          ),
        ),
      ),
    )
  );
}

function calibration({ calibration: bins, charts: { Calibration: chart } }, page) {
  return (
    chart &&
    card(
      "Calibration",
      chart.reading,
      charted(
        "calibration",
        chart,
        page,
        table(
          ["how sure", "n", "on average", "accuracy"],
          bins.map(({ bin, count, confidence, accuracy }) =>
            clickable(
              page,
              { confidence: String(bin) },
              `${10 * bin} to ${10 * bin + 10}%`,
              count.toLocaleString("en"),
              percent(confidence),
              percent(accuracy),
            ),
          ),
        ),
      ),
    )
  );
}

const coverage = ({ charts: { [COVERAGE]: chart } }, page) =>
  chart && card(COVERAGE, chart.reading, plot("coverage", chart, page));

function causes({ causes: found, right_without_video: lucky, with_no_video: blind, explained }, page) {
  const errors = found?.counts.reduce((total, each) => total + each.count, 0);
  return card(
    "Causes",
    "Automatic, and named for what was tested. Each error gets the first that applies.",
    found
      ? [
          errors === 0
            ? h("p.soft", "There are no errors.")
            : table(
                ["cause", "errors", "share"],
                found.counts.map(({ name, meaning, count }) =>
                  clickable(page, { cause: name }, [name, h("div.small.soft", meaning)], count, meter(count / errors)),
                ),
              ),
          found.luck && h("p.notice.small", { id: "luck" }, found.luck),
        ]
      : explained
        ? page.causesControl
        : h("p.soft", "Testing an error needs the model itself, and only its predictions are here."),
    blind > 0 &&
      h(
        "div",
        h(
          "button.chip",
          { onclick: () => page.pick({ outcome: "right without the video" }) },
          `Right without the video: ${lucky}`,
        ),
      ),
  );
}

export const panels = (summary, page) =>
  summary.count > 0 && [slices, worst, confusions, causes, calibration, coverage].map((draw) => draw(summary, page));
