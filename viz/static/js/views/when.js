// The causal scene, and the key frames that it is made of.
import { clipsNamed, h } from "dom";
import { paint } from "heat";

/** @import { Explanation } from "api-types" */

/** A grid has one scale, so a canvas that shows it already is left alone. */
function repaint(canvas, grid, scale) {
  if (canvas.grid !== grid) paint(canvas, grid, scale);
  canvas.grid = grid;
}

/**
 * A key frame under its part of a map, filling whatever box it is put in.
 * @param {string[]} pictures
 * @param {import("views/maps").Heat | null} [heat]
 */
export const shot = (pictures, number, heat) =>
  h(
    "span.shot",
    h(
      "span",
      pictures[number] && h("img", { src: pictures[number], alt: "" }),
      heat &&
        h("canvas", {
          width: heat.grids[number].length,
          height: heat.grids[number].length,
          onpaint: (canvas) => repaint(canvas, heat.grids[number], heat.scale),
        }),
    ),
  );

export const pickedClips = ({ clips }) => clips.flatMap((clip, number) => (clip.selected ? [number] : []));

/** @param {Explanation} why */
export const selects = ({ clips, scene_stands_out }) => clips.length > 1 && scene_stands_out !== null;

/** The score that fills a bar. It is at least a half, so that flat scores look flat. */
export const fullScore = (clips) => Math.max(0.5, ...clips.map((clip) => clip.score ?? 0));

/** @param {Explanation} why */
export function sceneSentence(why) {
  const picked = pickedClips(why);
  if (why.scene_stands_out === null) return "This model selects no causal scene: it always answers from every clip.";
  if (!picked.length) return "Every clip is dropped, so there is no causal scene.";
  if (why.clips.length === 1) return "This is one picture, so it is the whole scene.";
  if (why.change?.scene_pinned) return `The causal scene is pinned to ${clipsNamed(picked)}, whatever the scores.`;
  if (why.scene_stands_out) return `The causal scene is ${clipsNamed(picked)}.`;
  return `No clip stands out: the scores are too close. The picks are ${clipsNamed(picked)}.`;
}
