import { chips, menu, range, reset } from "course/controls";
import { workingView } from "course/working";
import { h, percent } from "dom";
import { paint, scaleLegend, shareScale } from "heat";

export const quick = true;

const table = (title, columns, rows, cell) =>
  h(
    "div",
    h("h3", title),
    h(
      "table.matrix",
      h(
        "thead",
        h(
          "tr",
          h("td"),
          columns.map((name) => h("th", name)),
        ),
      ),
      h(
        "tbody",
        rows.map((name, row) =>
          h(
            "tr",
            h("th", name),
            columns.map((_, column) => cell(row, column)),
          ),
        ),
      ),
    ),
  );

const shaded = (shares) => (row, column) =>
  h(
    "td",
    { style: { background: `color-mix(in srgb, var(--blue) ${percent(0.5 * shares[row][column])}, var(--card))` } },
    percent(shares[row][column]),
  );

/** @param {import("course/bench").Bench} bench */
function realView(bench) {
  const { question, maps, nowhere, pictures } = bench.given;
  const word = question.indexOf(bench.settings.word);
  const scale = shareScale("attention", maps[word].flat(2).length);
  const clip = (picture, number) =>
    h(
      "span.picture",
      h("img", { src: picture, alt: `Clip ${number + 1}` }),
      h("canvas", { onpaint: (canvas) => paint(canvas, maps[word][number], scale) }),
    );
  return h(
    "section.real",
    { id: "real" },
    h("h3", "The same in the trained model"),
    chips(bench, "word"),
    h("div.heated", pictures.map(clip)),
    h(
      "p.legend",
      `“${question[word]}” puts ${percent(nowhere[word])} of its attention nowhere; the map has the rest.`,
      scaleLegend(scale),
    ),
  );
}

/** @param {import("course/bench").Bench} bench */
export default function (bench) {
  const { result, given, settings } = bench;
  const { words, regions } = given;
  const affinity = (row, column) => h("td", menu(bench, `${words[row]}_${regions[column]}`));
  const shares = result && [
    table("Along each row: where a word looks", [...regions, "nowhere"], words, shaded(result.looks)),
    table("Down each column: what a region is about", regions, [...words, "nowhere"], shaded(result.reads)),
  ];
  return [
    h(
      "div.pair",
      table("Affinities (made up: change them)", regions, words, affinity),
      h("div.stack", range(bench, "nowhere"), h("div", reset(bench))),
    ),
    h("div.pair.figures", { id: "maps" }, shares ?? bench.absent()),
    result && workingView(bench, result.workings[settings.row], chips(bench, "row")),
    realView(bench),
  ];
}
