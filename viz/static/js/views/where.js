// Chooses the map that the player shows: a word's attention, or the answer's evidence.
import { clipsNamed, h, percent, signed } from "dom";
import { heatOf, mapsOf } from "views/maps";
import { shot } from "views/when";

/** @import { Shown, View } from "views/explanation" */

/** Up to this many words, each shows its own map. */
const MOST_TILES = 9;

/** @param {Shown} view */
function reading({ why, look, heat, tested, untested }) {
  const occlusion = why.attribution?.occlusion;
  if (occlusion && heat)
    return `Occlusion: what greying each region of ${clipsNamed(occlusion.mapped)} costs “${tested}”, with only the best scene shown.`;
  if (occlusion?.mapped.length) return "There is no occlusion map: no region that was greyed cost the answer anything.";
  if (occlusion)
    return `There is no occlusion map: ${occlusion.scene.length ? "the budget of calls left no room for it" : "the video adds nothing to this answer"}.`;
  if (look.map !== "attention" && !heat) return untested;
  if (look.map === "evidence") return `Where the close reading found “${tested}”. Only the causal scene is read.`;
  if (look.map === "attribution") return `Integrated Gradients: what each word and region adds to log p(“${tested}”).`;
  const [maps, word] = [mapsOf(why, look), look.word ?? 0];
  if (!maps) return "This model has no co-attention, so no word has a map.";
  if (!maps.nowhere) return "In this model only regions attend to words. Point at a region to shade them.";
  if (why.change?.masked_words.includes(word)) return `“${why.words[word]}” is struck out, so it looks nowhere.`;
  return `Where “${why.words[word]}” looks; ${percent(maps.nowhere[word])} of its attention goes nowhere.`;
}

/** @param {View} view */
export function whereView(view) {
  const { why, look, heat, region, pictures, clip } = view;
  if (!why) return h("h2", "Where");
  const found = why.attribution;
  const gradients = look.map === "attribution" && found?.integrated_gradients;
  const shares = region && mapsOf(why, look)?.region_to_word?.[region[0]][region[1]][region[2]];
  const tiled = why.coattention?.word_to_region && why.words.length <= MOST_TILES;
  const word = (text, number) =>
    h(
      "button.word",
      {
        key: `word ${number}`,
        "aria-pressed": number === look.word,
        class: {
          mapped: look.map === "attention" && number === look.word && heat,
          struck: why.change?.masked_words.includes(number),
        },
        style: { "--shade": shares ? shares[number] : 0 },
        title: shares ? `${percent(shares[number])} of this region's attention` : null,
        onclick: () => view.choose({ word: number, map: "attention" }),
      },
      tiled && shot(pictures, clip, heatOf(why, { ...look, map: "attention", word: number })),
      h("span.name", text, gradients && h("small", signed(gradients.words[number]))),
    );
  const coming = !found && view.controls?.editable;
  const integrating = !found?.integrated_gradients && !found?.occlusion && view.controls?.editable;
  const maps = [
    why.coattention && ["attention", "Attention"],
    !found?.occlusion && (found?.evidence || (coming && why.reading)) && ["evidence", "Evidence"],
    (found?.integrated_gradients?.regions || (integrating && why.coattention)) && ["attribution", "Attribution"],
  ].filter(Array.isArray);
  const evidence = h(
    "button.evidence",
    {
      key: "answer's evidence",
      class: { mapped: look.map === "evidence", untested: coming },
      "aria-label": `Evidence for “${view.tested}”`,
      onclick: () => view.choose({ map: "evidence" }),
    },
    shot(pictures, clip, heatOf(why, { ...look, map: "evidence" })),
    h("span.name", `→ ${view.tested}`),
  );
  const tiles = [why.words.map(word), tiled && maps.some(([map]) => map === "evidence") && evidence]
    .flat()
    .filter(Boolean);
  return [
    h(
      "div.row",
      h("h2", "Where"),
      maps.length > 1 &&
        h(
          "div.switch.push",
          { role: "group", "aria-label": "Map" },
          maps.map(([map, label]) =>
            h("button", { key: map, "aria-pressed": look.map === map, onclick: () => view.choose({ map }) }, label),
          ),
        ),
    ),
    h(
      "div.words",
      {
        role: "group",
        "aria-label": "The question's words",
        class: { tiled },
        style: { "--across": Math.max(Math.ceil(tiles.length / 2), 3) },
      },
      tiles,
    ),
    h("p.small.soft", { id: "reading" }, reading(/** @type {Shown} */ (view))),
  ];
}
