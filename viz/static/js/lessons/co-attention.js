import { fill, h, percent } from "dom";
import { softmax } from "lessons/softmax";
import { explain } from "pages/server";
import { Explanation } from "views/explanation";
import { slider } from "widgets";

const WORDS = ["the", "dog", "floor"];
const REGIONS = ["fur", "tiles", "wall"];
const START = [[-1, -1, -1], [3, 0, -1], [0, 3, 1]];

const table = (title, columns, rows, cell) => h("div", h("h3", title), h("table.matrix",
  h("thead", h("tr", h("th"), columns.map((name) => h("th", name)))),
  h("tbody", rows.map((name, row) => h("tr", h("th", name), columns.map((_, column) => cell(row, column)))))));

const shaded = (share, colour) =>
  h("td", { style: { background: `color-mix(in srgb, var(--${colour}) ${percent(0.7 * share)}, var(--card))` } }, percent(share));

export default async function (bench) {
  const affinity = structuredClone(START);
  const maps = h("div.pair", { id: "maps" });
  let nowhere = 1;

  function show() {
    const looks = affinity.map((row) => softmax([...row, nowhere]));
    const reads = REGIONS.map((_, region) => softmax([...affinity.map((row) => row[region]), nowhere]));
    fill(maps,
      table("Each word over the regions", [...REGIONS, "nowhere"], WORDS, (word, region) => shaded(looks[word][region], "blue")),
      table("Each region over the words", REGIONS, [...WORDS, "nowhere"], (word, region) => shaded(reads[region][word], "orange")));
  }

  const input = (word, region) => h("td", h("input", {
    type: "number", min: -9, max: 9, value: affinity[word][region], "aria-label": `${WORDS[word]} with ${REGIONS[region]}`,
    oninput: ({ target }) => ((affinity[word][region] = +target.value), show()),
  }));
  const real = h("div.views");
  fill(bench,
    h("div.pair", table("Affinity (made up: edit it)", REGIONS, WORDS, input),
      slider("Affinity of the nowhere slot", { value: nowhere, min: -6, max: 6, step: 0.5 }, (value) => ((nowhere = value), show()))),
    maps, real);
  show();
  const reply = await explain({ video: "example:reel", question: "what is lying on the floor?" });
  new Explanation(real, { only: ["where"] }).show(reply);

  return {
    question: "“the” has the same low affinity with every region. With no nowhere slot, how much of its attention do the regions get?",
    choices: ["Hardly any", "All of it"],
    reveal() {
      const [bare, slotted] = [softmax(START[0]), softmax([...START[0], 1])];
      return [3 * bare[0] > 0.5 ? 1 : 0, `Each gets ${percent(bare[0])}: a softmax sees only differences. With the slot, ${percent(slotted[3])} goes nowhere.`];
    },
  };
}
