import { fill, h, percent } from "dom";
import { softmax } from "lessons/softmax";
import { explain } from "pages/server";
import { keyFrame } from "views/when";
import { columns, signedBar, slider, strip } from "widgets";

const DRAWS = 2000;
const gumbel = () => -Math.log(-Math.log(Math.random()));
const best = (values, k) => [...values.keys()].sort((a, b) => values[b] - values[a]).slice(0, k);

export default async function (bench) {
  const view = await explain({ video: "example:reel", question: "what is lying on the floor?" });
  const logits = view.why.clips.map((clip) => Math.log(Math.max(clip.score, 1e-6)));
  const many = Array.from({ length: DRAWS }, () => logits.map(gumbel));
  const state = { noise: 1, temperature: 1, k: 3, draw: 0 };
  const noisy = (draw, noise, temperature) => logits.map((logit, i) => (logit + noise * many[draw % DRAWS][i]) / temperature);
  const figures = h("div", { id: "figures" });

  function show(changes) {
    const { noise, temperature, k, draw } = Object.assign(state, changes);
    const soft = softmax(noisy(draw, noise, temperature));
    const picks = best(noisy(draw, noise, temperature), k);
    const counts = logits.map(() => 0);
    many.forEach((_, each) => best(noisy(each, noise, temperature), k).forEach((i) => counts[i]++));
    const gradient = soft.map((weight, i) => (soft[picks[0]] * ((i === picks[0]) - weight)) / temperature);
    const bars = (title, shares, colour) => [h("h3", title), shares.map((share) => columns([[share, colour]], 1, 0))];
    fill(figures, strip(logits.length,
      logits.map((_, i) => h("span.clip", { class: { picked: picks.includes(i), dimmed: !picks.includes(i) } }, h("span.picture", keyFrame(view, i)))),
      bars("Scores, with no noise", softmax(logits), "grey"),
      bars("Soft weights, in this draw", soft, "blue"),
      bars(`How often picked, in ${DRAWS} draws`, counts.map((count) => count / DRAWS), "orange"),
      h("h3", `Straight-through gradient of clip ${picks[0] + 1}'s pick, on each logit`), gradient.map((value) => signedBar(value, 0.5))));
  }

  const control = (label, name, range) => slider(label, { value: state[name], ...range }, (value) => show({ [name]: value }));
  fill(bench,
    h("div.pair", control("Noise", "noise", { max: 4, step: 0.1 }), control("Temperature τ", "temperature", { min: 0.1, max: 5, step: 0.1 }),
      control("k", "k", { min: 1, max: logits.length, step: 1 }), h("div", h("button", { onclick: () => show({ draw: state.draw + 1 }) }, "Draw again"))),
    figures);
  show({});
  return {
    question: "Keep the noise as it is, and raise the temperature from 1 to 5. What happens to the picks?",
    choices: ["They get more random", "They stay the same"],
    reveal() {
      const changed = many.filter((_, draw) => String(best(noisy(draw, 1, 1), 3)) !== String(best(noisy(draw, 1, 5), 3))).length;
      const top = (temperature) => percent(Math.max(...softmax(noisy(0, 1, temperature))));
      return [changed ? 0 : 1, `They changed in ${changed} of ${DRAWS} draws, since dividing keeps the order. Only the soft weights flatten: the largest goes from ${top(1)} to ${top(5)}.`];
    },
  };
}
