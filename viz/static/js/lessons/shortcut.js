import { chips, next } from "course/controls";
import { filmView } from "course/film";
import { data, h } from "dom";
import { address } from "pages/server";
import { answerList } from "widgets";

const COLOURS = { plain: "whole", causal: "scene" };

function answersView({ question, truth, models }) {
  const said = ({ kind, answers }) =>
    answerList(
      `The ${kind} model says ${answers[0].text} ${answers[0].text === truth ? "✓" : "✗"}`,
      answers,
      COLOURS[kind],
    );
  return h("div.stack", h("p", h("b", question), ` The truth: ${truth}.`), models.map(said));
}

/** @param {import("course/bench").Bench} bench */
export default function (bench) {
  const { result, settings } = bench;
  const explained = result && !data.site && address("/", { video: result.video, checkpoint: "crossroads-plain" });
  return [
    chips(bench, "colour", (colour) => (colour === "matching" ? "as the offender" : colour)),
    h(
      "div.row",
      `Video ${settings.video}`,
      next(bench, "video", "Another video"),
      explained && h("a.push", { href: explained }, "Open it in Explain"),
    ),
    result ? h("div.pair", filmView(result.video), answersView(result)) : bench.absent(),
  ];
}
