// Which map is being looked at. viz/figures/maps.py makes the same choice for figures and videos.
import { argmax, sum } from "dom";
import { shareScale, signedScale } from "heat";

/** @import { Explanation, Look, Maps } from "api-types" */
/** @typedef {{grids: number[][][], scale: import("heat").Scale, title: string}} Heat */

/** @type {Look} */
export const FIRST_LOOK = {
  map: "attention",
  word: null,
  layer: null,
  head: null,
  clip: null,
  stream: "appearance",
  stage: "answer",
};

/**
 * Leaves out whatever this explanation does not have. A map that its tests will bring is waited for.
 * @param {Look} look
 * @param {Explanation} why
 * @returns {Look}
 */
export function within(look, why, firstWord) {
  const among = (number, list = []) => (number !== null && number in list ? number : null);
  const { attribution: found, coattention } = why;
  const there = {
    evidence: found ? found.evidence : why.reading,
    attribution: found?.integrated_gradients ? found.integrated_gradients.regions : coattention,
  };
  return {
    ...look,
    map: found?.occlusion || (there.evidence && !coattention) ? "evidence" : there[look.map] ? look.map : "attention",
    word: among(look.word, why.words) ?? firstWord ?? 0,
    layer: among(look.layer, coattention?.layers),
    head: among(look.head, coattention?.layers[0].heads),
    clip: among(look.clip, why.clips),
    stream: why.lgcam?.[look.stream] ? look.stream : "appearance",
  };
}

const meanOf = (arrays) =>
  Array.isArray(arrays[0])
    ? arrays[0].map((_, i) => meanOf(arrays.map((each) => each[i])))
    : arrays[0] === null
      ? null
      : sum(arrays) / arrays.length;

/**
 * @param {Explanation} why
 * @param {Look} look
 * @returns {Maps | null}
 */
export function mapsOf({ coattention }, { layer, head }) {
  if (!coattention || (layer === null && head === null)) return coattention;
  const { heads } = coattention.layers[layer ?? coattention.layers.length - 1];
  if (head !== null) return heads[head];
  const mean = (name) => meanOf(heads.map((each) => each[name]));
  return { word_to_region: mean("word_to_region"), region_to_word: mean("region_to_word"), nowhere: mean("nowhere") };
}

/**
 * @param {Explanation} why
 * @param {Look} look
 * @returns {Heat | null}
 */
export function heatOf(why, look) {
  const found = why.attribution;
  if (look.map === "evidence") {
    const grids = found?.evidence;
    if (!grids) return null;
    const read = grids.filter((grid) => grid.some((row) => row.some(Boolean))).length;
    const title = `${found.occlusion ? "Occlusion map" : "Evidence"} for “${found.answer}”`;
    return { grids, scale: shareScale("evidence", read * grids[0].length ** 2), title };
  }
  if (look.map === "attribution") {
    const grids = found?.integrated_gradients?.regions;
    return grids ? { grids, scale: signedScale(grids.flat(2)), title: `Attribution of “${found.answer}”` } : null;
  }
  const word = look.word ?? 0;
  const grids = mapsOf(why, look)?.word_to_region?.[word];
  if (!grids) return null;
  const parts = [look.layer !== null && `layer ${look.layer + 1}`, look.head !== null && `head ${look.head + 1}`];
  const title = [`Co-attention of “${why.words[word]}”`, ...parts.filter(Boolean)].join(", ");
  return {
    grids,
    scale: shareScale("attention", why.clips.filter((clip) => !clip.dropped).length * why.grid ** 2),
    title,
  };
}

/** @param {Heat} heat */
export const hottestClip = ({ grids }) => argmax(grids.map((grid) => Math.max(...grid.flat())));
