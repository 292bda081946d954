import { fill, h, percent } from "dom";
import { follow, post } from "pages/server";
import { meters, progressBar, select } from "widgets";

const LOSS_THAT_COUNTS = 0.1;
const lost = ({ test, shifted }) => test.accuracy - shifted.accuracy;
// Each request may start it, so a training that stopped while this tab slept begins again.
const train = (settings, start, show, wanted = () => true) =>
  follow(() => (wanted() ? post("learn/experiment", { ...settings, start }) : {}), show);

function model(name, result) {
  const { test, shifted } = result;
  return h("div", h("h3", `The ${name} model loses ${(100 * lost(result)).toFixed(0)} points`),
    meters([["before the shift", test.accuracy, "grey"], ["after the shift", shifted.accuracy, name === "plain" ? "blue" : "orange"]]),
    shifted.causal_picks !== null && h("p.small.soft", `${percent(shifted.causal_picks)} of its picks are the clips with the red light; chance is 25%.`));
}

function conclusion({ plain, causal }) {
  if (lost(plain) < LOSS_THAT_COUNTS) return "The plain model did not lean on the shortcut here, so there was little to fix.";
  if (shiftedGain(plain, causal) < 0.05) return "The causal parts did not help here.";
  return lost(causal) <= lost(plain) / 2 ? "The causal model kept at least half of what the plain one lost." : "The causal parts helped, but most of the loss remains.";
}

const shiftedGain = (plain, causal) => causal.shifted.accuracy - plain.shifted.accuracy;

export default async function (bench) {
  const settings = { shortcut: "motorbike", strength: 98, seed: 0 };
  const outcome = h("div.stack", { id: "outcome", "aria-live": "polite" });
  let turn = 0;

  async function run(changes, start) {
    const mine = ++turn;
    const draw = (...parts) => mine === turn && fill(outcome, parts);
    const { results } = await train({ ...Object.assign(settings, changes) }, start, (progress) => draw(progressBar(progress), h("p.small.soft", "Training stops if everyone who waits for it leaves this page or changes the settings.")), () => mine === turn);
    draw(results ? [h("div.pair", model("plain", results.plain), model("causal", results.causal)), h("p", h("b", conclusion(results)), " One seed is one sample; try the others.")]
      : h("p.soft", "Nobody has trained with these settings yet."));
  }

  const choice = (label, name, pairs) => select(label, pairs, settings[name], (value) => run({ [name]: name === "shortcut" ? value : +value }, false));
  fill(bench, h("div.row",
    choice("Shortcut", "shortcut", [["motorbike", "parked motorbike"], ["weather", "weather"]]),
    choice("Confounding", "strength", [0, 50, 80, 98, 100].map((each) => [each, `${each}%`])),
    choice("Seed", "seed", [0, 1, 2].map((each) => [each, each])),
    h("button.primary", { onclick: () => run({}, true) }, "Train both")), outcome);
  run({}, false);

  return {
    question: "When the shortcut is the weather, does the causal model escape it? Answering trains both, at 98% and seed 0.",
    choices: ["It escapes it", "It loses to the shift too"],
    async reveal() {
      const show = (progress) => fill(document.getElementById("reveal"), progressBar(progress));
      const { results } = await train({ shortcut: "weather", strength: 98, seed: 0 }, true, show);
      const [plain, causal] = [lost(results.plain), lost(results.causal)];
      return [causal < LOSS_THAT_COUNTS ? 0 : 1, `The plain model loses ${(100 * plain).toFixed(0)} points, and the causal one ${(100 * causal).toFixed(0)}. No choice of clips leaves the weather out.`];
    },
  };
}
