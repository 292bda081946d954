import { clipCell, clipTable, shareCell } from "course/clips";
import { choice, tick } from "course/controls";
import { workingView } from "course/working";
import { h, percent } from "dom";

function weightsView({ clips, question, summary }) {
  // The scale reaches at least three even shares, so that flat weights look flat.
  const top = Math.max(3 / clips.length, ...clips.flatMap((clip) => [clip.local, clip.global]));
  const entry = ({ index, name, weight }) =>
    h("span.entry", `entry ${index} `, name !== `entry ${index}` && `“${name}” `, h("b", percent(weight)));
  const row = (clip, number) => [
    clipCell(clip.picture, number),
    shareCell(clip.local, "local", top),
    shareCell(clip.global, "global", top),
    h("td", clip.entries.map(entry)),
  ];
  return h(
    "div.stack",
    { id: "figures" },
    clipTable(["Local weight", "Global weight", "Draws most on"], clips.map(row)),
    h("p.small.soft", `Weights that favour no clip are all ${percent(1 / clips.length, 1)}.`),
    h("p", { id: "effect" }, h("b", question), " ", summary),
  );
}

/** @param {import("course/bench").Bench} bench */
export default (bench) => [
  h(
    "div.row.apart",
    choice(bench, "video", (name) => bench.given.titles[name]),
    tick(bench, "global"),
  ),
  bench.result ? weightsView(bench.result) : bench.absent(),
  workingView(bench, bench.given.working, h("p", "Does it matter whether one averages before answering, or after?")),
];
