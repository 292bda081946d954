import { clipCell, clipTable, shareCell } from "course/clips";
import { next, range, reset } from "course/controls";
import { tex } from "course/math";
import { workingView } from "course/working";
import { h, signed } from "dom";
import { extentOf } from "heat";
import { signedBar } from "widgets";

export const quick = true;

function drawView({ clips, top }, { pictures, draws }) {
  const extent = extentOf(clips.map((clip) => clip.gradient));
  const row = (clip, number) => [
    clipCell(pictures[number], number, clip.picked),
    shareCell(clip.score, "whole"),
    h("td", h("span.soft", signed(clip.logit)), h("br"), signed(clip.noisy)),
    shareCell(clip.soft, "blue"),
    shareCell(clip.often, "scene"),
    h("td", signedBar(clip.gradient, extent)),
  ];
  const headings = [
    ["Score ", tex("s")],
    ["Logit ", tex("\\ell"), ", then ", tex("x")],
    ["Soft weight ", tex("y")],
    `Picked, of ${draws} draws`,
    `Gradient of clip ${top + 1}`,
  ];
  return h(
    "div.stack.figures",
    { id: "figures" },
    clipTable(headings, clips.map(row)),
    h("p.small.soft", "This draw's picks are outlined."),
  );
}

/** @param {import("course/bench").Bench} bench */
export default (bench) => [
  h(
    "div.pair",
    range(bench, "noise"),
    range(bench, "temperature"),
    range(bench, "k"),
    h("div.row", `Draw ${bench.settings.draw}`, next(bench, "draw", "Draw again"), reset(bench)),
  ),
  h("p", h("b", bench.given.question)),
  bench.result ? [drawView(bench.result, bench.given), workingView(bench, bench.result.working)] : bench.absent(),
];
