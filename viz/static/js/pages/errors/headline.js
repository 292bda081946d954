// A run's overall figures, and how it compares with another.
import { h, percent } from "dom";
import { card, MORE_ROWS, points } from "pages/errors/parts";

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const interval = (low, high, form = (each) => percent(each, 1)) =>
  low === null ? "too few videos for an interval" : `${form(low)} to ${form(high)}`;

const listing = (title, rows) =>
  rows?.length > 0 &&
  h(
    "details",
    h("summary", title),
    h(
      "ul",
      rows.slice(0, MORE_ROWS).map((each) => h("li", each)),
      rows.length > MORE_ROWS && h("li", `The report lists all ${rows.length.toLocaleString("en")}.`),
    ),
  );
const leftOver = ({ matching }) => [
  listing("Which questions are missing", matching?.missing),
  listing("Which rows are unmatched", matching?.unmatched),
];

const tile = (label, value, note) =>
  h("div.card", h("span.soft", label), h("strong", value), h("span.small.soft", note));

export function headline(summary) {
  const { calibration_error: error, unreadable } = summary;
  return [
    summary.count > 0 &&
      h(
        "div.tiles",
        { id: "figures" },
        tile("Accuracy", percent(summary.accuracy, 1), interval(...summary.accuracy_interval)),
        summary.with_no_video > 0 &&
          tile("With no video", percent(summary.no_video_accuracy, 1), interval(...summary.no_video_accuracy_interval)),
        tile("Questions", summary.count.toLocaleString("en"), `on ${counted(summary.videos, "video")}`),
        error &&
          tile(
            "Calibration error",
            error.value.toFixed(3),
            interval(error.low, error.high, (each) => each.toFixed(3)),
          ),
        summary.count_mse !== null &&
          tile(
            "Count: squared error",
            summary.count_mse.toFixed(2),
            interval(...summary.count_mse_interval, (each) => each.toFixed(2)),
          ),
      ),
    summary.notes.length > 0 &&
      h(
        "div.notice",
        summary.notes.join(" "),
        listing(
          "Which videos",
          unreadable.map((each) => each.cause),
        ),
        leftOver(summary),
      ),
  ];
}

export function comparison({ checkpoint, comparison: other }, { pick, isPicked }) {
  if (!other) return null;
  const accuracy = (name, { value, low, high }) => tile(name, percent(value, 1), interval(low, high));
  const filter = (change, count) =>
    h(
      "button.chip",
      { key: change, "aria-pressed": isPicked({ change }), onclick: () => pick({ change }) },
      `${change}: ${count.toLocaleString("en")}`,
    );
  return card(
    "Comparison",
    `On the ${counted(other.count, "question")} (${counted(other.videos, "video")}) that both answered and neither was trained on.`,
    other.count > 0 &&
      h(
        "div.tiles",
        accuracy(checkpoint, other.accuracy),
        accuracy(other.checkpoint, other.other_accuracy),
        tile(
          `${other.checkpoint} minus ${checkpoint}`,
          `${points(other.difference.value)} points`,
          interval(other.difference.low, other.difference.high, points),
        ),
        h(
          "div.card",
          h("span.soft", `Cases fixed or broken by ${other.checkpoint}`),
          h("div.row", filter("fixed", other.fixes), filter("broken", other.breaks), filter("compared", other.count)),
        ),
      ),
    h("p", other.note),
    leftOver(other),
  );
}
