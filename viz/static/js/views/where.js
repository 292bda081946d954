import { data, h, listed, percent, signed, sum } from "dom";
import { attentionScale, attributionScale, paint, scaleLegend } from "heat";
import { heading, meters, select, swatch } from "widgets";
import { keyFrame } from "views/when";

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

const meanOf = (arrays) =>
  Array.isArray(arrays[0]) ? arrays[0].map((_, i) => meanOf(arrays.map((each) => each[i]))) : arrays[0] === null ? null : sum(arrays) / arrays.length;

function mapsOf({ why, layer, head }) {
  const all = why.coattention;
  if (!all || (layer === null && head === null)) return all;
  const { heads } = all.layers.at(layer ?? -1);
  if (head !== null) return heads[head];
  return Object.fromEntries(Object.keys(heads[0]).map((name) => [name, meanOf(heads.map((each) => each[name]))]));
}

/** What is painted over each clip, and on which scale. The player shows the same. */
export function heatOf(view) {
  const { why } = view;
  const regions = why.attribution?.integrated_gradients?.regions;
  const evidence = why.attribution?.evidence;
  if ((view.map === "evidence" || why.attribution?.occlusion) && evidence) {
    const read = evidence.filter((grid) => grid.some((row) => row.some(Boolean))).length;
    return { grids: evidence, scale: attentionScale(read * evidence[0].length ** 2, data.heat.hottestEvidence) };
  }
  if (view.map === "attribution" && regions) {
    return { grids: regions, scale: attributionScale(Math.max(0.05, ...regions.flat(2).map(Math.abs))) };
  }
  const grids = mapsOf(view)?.word_to_region?.[view.word];
  return grids && { grids, scale: attentionScale(why.clips.filter((clip) => !clip.dropped).length * why.grid ** 2) };
}

function frame(view, number, heat, shade) {
  const { grid, clips } = view.why;
  const side = percent(1 / grid, 3);
  const cursor = h("i.cursor", { style: { width: side, height: side } });
  let cell = [grid >> 1, grid >> 1];
  const point = (row, column) => {
    cell = [row, column].map((each) => Math.min(Math.max(each, 0), grid - 1));
    Object.assign(cursor.style, { top: percent(cell[0] / grid, 3), left: percent(cell[1] / grid, 3) });
    shade([number, ...cell]);
  };
  const follow = ({ clientX, clientY, currentTarget }) => {
    const box = currentTarget.getBoundingClientRect();
    point(Math.floor(((clientY - box.top) / box.height) * grid), Math.floor(((clientX - box.left) / box.width) * grid));
  };
  return h("button.picture",
    {
      key: `frame ${number}`,
      "aria-label": `Key frame ${number + 1}. Arrow keys move over its regions.`,
      class: { picked: clips[number].selected, dropped: clips[number].dropped },
      onpointermove: follow,
      onpointerleave: () => shade(null),
      onblur: () => shade(null),
      onfocus: () => point(...cell),
      onkeydown: (event) => {
        const step = STEPS[event.key];
        if (!step) return;
        event.preventDefault();
        event.stopPropagation();
        point(cell[0] + step[0], cell[1] + step[1]);
      },
      onclick: (event) => {
        if (event.detail) follow(event);
        view.chooseRegion(number, ...cell);
      },
    },
    keyFrame(view, number, paint(h("canvas", { width: 224, height: 224 }), heat?.grids[number], heat?.scale), cursor));
}

function advanced(view) {
  const { layers } = view.why.coattention;
  const numbered = (list) => list.map((_, i) => [i, i + 1]);
  const choose = (name) => (value) => view.set({ [name]: value === "" ? null : +value, map: "attention" });
  return h("details.small", { open: view.advanced, ontoggle: ({ target }) => (view.advanced = target.open) },
    h("summary", { key: "advanced" }, "Advanced"),
    h("div.row",
      select("Layer", numbered(layers), view.layer ?? layers.length - 1, choose("layer")),
      select("Head", [["", "mean of all"], ...numbered(layers[0].heads)], view.head, choose("head"))));
}

export function whereView(view, tools) {
  const { why } = view;
  const maps = mapsOf(view);
  const heat = heatOf(view);
  const gradients = why.attribution?.integrated_gradients;
  const there = { attention: true, evidence: why.attribution?.evidence, attribution: gradients?.regions };
  const map = there[view.map] ? view.map : "attention";
  const attributed = map === "attribution";
  const masked = why.change?.masked_words ?? [];
  const resting = (number) => (attributed ? signed(gradients.words[number]) : "");

  const chips = why.words.map((word, number) =>
    h("button.chip",
      {
        key: `word ${number}`,
        "aria-pressed": map === "attention" && number === view.word,
        disabled: masked.includes(number) || !maps?.word_to_region,
        onclick: () => view.set({ word: number, map: "attention" }),
      },
      word, h("small", resting(number))));
  const shade = (place) => {
    const shares = place && maps?.region_to_word?.[place[0]][place[1]][place[2]];
    chips.forEach((chip, number) => {
      chip.style.setProperty("--shade", shares ? shares[number] : 0);
      chip.title = shares ? `${percent(shares[number])} of this region's attention` : "";
    });
  };

  let reading = "Choose a word to see where it looks. Point at a region to shade the words that it attends to.";
  if (attributed) reading = `Integrated Gradients: what each word and region adds to log p(“${why.attribution.answer}”).`;
  const occlusion = why.attribution?.occlusion;
  if (occlusion) {
    reading = heat
      ? `Occlusion: what greying each region of clip${occlusion.mapped.length > 1 ? "s" : ""} ${listed(occlusion.mapped)} costs “${why.attribution.answer}”, with only the best scene shown.`
      : `There is no occlusion map: ${occlusion.mapped.length ? "no region that was greyed cost the answer anything" : occlusion.scene.length ? "the budget of calls left no room for it" : "the video adds nothing to this answer"}.`;
  } else if (map === "evidence") reading = `Where the close reading found “${why.attribution.answer}”. Only the causal scene is read.`;
  else if (!maps) reading = "This model has no co-attention, so there are no maps over its key frames.";
  else if (!heat) reading = "In this model only regions attend to words. Point at a region to shade them.";
  const frames = h("div.frames", why.clips.map((_, number) => frame(view, number, heat, shade)));
  const first = frames.querySelector("img");
  first.onload = () => frames.classList.toggle("square", (view.upright = first.naturalHeight > first.naturalWidth));
  frames.classList.toggle("square", Boolean(view.upright));
  const source = (label, value) =>
    h("button.chip", { key: label, "aria-pressed": map === value, disabled: !there[value], onclick: () => view.set({ map: value }) }, label);
  return [
    heading("Where", reading, view.lesson("co-attention", "co-attention")),
    h("div.row",
      maps && h("div.row.words", { role: "group", "aria-label": "The question's words" }, chips),
      h("div.row.push", (maps || why.reading) && (view.live || gradients) && [
        source("Attention", "attention"), why.reading && source("Evidence", "evidence"), maps && source("Attribution", "attribution"),
      ], tools)),
    frames,
    !maps && heat && h("div.legend", scaleLegend(heat.scale)),
    maps && h("div.legend",
      heat && scaleLegend(heat.scale),
      heat && map === "attention" && h("span", { id: "nowhere" }, `“${why.words[view.word]}” puts ${percent(maps.nowhere[view.word])} of its attention nowhere`),
      maps.region_to_word && swatch("orange", "a word's share of the region pointed at"),
      advanced(view)),
    why.depths && h("div", h("h3", "Weight on each depth of the ResNet, for this question"),
      meters(why.depths.map((weight, i) => [`depth ${i + 1}${["  (edges)", "", "", " (objects)"][i]}`, weight, "green"]))),
  ];
}
