import { choice, tick } from "course/controls";
import { filmView } from "course/film";
import { graphView } from "course/graph";
import { COLOURS } from "course/story";
import { trainButton, untrained } from "course/training";
import { workingView } from "course/working";
import { clamp, h, percent } from "dom";
import { tinted } from "widgets";

const BREAKS = {
  none: "none",
  direct: "1: speeding → near miss",
  leak: "2: rush hour → brakes late",
  fixed: "3: speeding decides braking",
};

const still = (src, caption, kind = "") => h(`figure${kind}`, h("img", { src, alt: "" }), h("figcaption", caption));

/** Estimate 4 for the video that is playing. */
function spliceView({ passing, braking }, late) {
  const spliced = (src, speeding) =>
    h(
      "div.splice",
      still(src, speeding ? "a training video that speeds" : "one that does not"),
      still(braking[+late], "this video's braking", ".own"),
    );
  return h(
    "div.stack",
    h("h3", "What estimate 4 asks the network instead"),
    spliced(passing[1], true),
    spliced(passing[0], false),
  );
}

function effectView({ kind, name, effect, text, algebra, algebraText }, number) {
  const place = (value) => percent(clamp(value, 0, 1), 1);
  return h(
    "div.effect",
    h("h3", h("span", `${number + 1}. ${name}`), h("span.push", text)),
    h(
      "span.bar",
      h("i", { style: { width: place(effect), ...tinted(COLOURS[kind]) } }),
      number > 0 && algebra !== null && h("b", { style: { left: place(algebra) } }),
    ),
    number > 0 &&
      h(
        "p.small.soft",
        algebra === null ? "By the algebra it is undefined." : `The algebra predicts ${algebraText}, at the mark.`,
      ),
  );
}

function pairsView(pairs) {
  const share = (value) => (value === null ? "–" : percent(value, 1));
  const row = ({ speeding, late, videos, near_misses, plain }) =>
    h(
      "tr",
      [speeding ? "yes" : "no", late ? "yes" : "no", videos.toLocaleString("en"), share(near_misses), share(plain)].map(
        (each) => h("td", each),
      ),
    );
  const headings = ["Speeds", "Brakes late", "Training videos", "Ended in a near miss", "The plain network expects"];
  return h(
    "table.ruled.small",
    { id: "pairs" },
    h(
      "thead",
      h(
        "tr",
        headings.map((each) => h("th", each)),
      ),
    ),
    h("tbody", pairs.map(row)),
  );
}

const resultView = (bench, { effects, conclusion, pairs, working }) => [
  h("p.small.soft", "How much likelier does speeding make a near miss? The bars run from 0 to 100 points."),
  h("div.stack", { id: "effects" }, effects.map(effectView)),
  h("p", h("b", conclusion)),
  pairsView(pairs),
  workingView(
    bench,
    working,
    h("p", "This is lesson 4's sum, on that table. It differs a little from estimate 4, which draws single videos."),
  ),
];

/** @param {import("course/bench").Bench} bench */
export default function (bench) {
  const { given, settings, result } = bench;
  return [
    h(
      "div.pair.filming",
      h(
        "div.stack",
        h("h3", "One video"),
        filmView(given.films[+settings.speeding][+settings.late]),
        h("div.row.apart", tick(bench, "speeding"), tick(bench, "late")),
      ),
      spliceView(given, settings.late),
    ),
    h(
      "div.pair.ruled-off",
      graphView(given.arrows[settings.break], { hidden: true }),
      h(
        "div.stack.centred",
        choice(bench, "break", (name) => BREAKS[name]),
        choice(bench, "seed"),
        h("div", trainButton(bench, "Film and train")),
      ),
    ),
    h("div.stack", { id: "outcome" }, result ? resultView(bench, result) : untrained(bench)),
  ];
}
