import { data, h } from "dom";
import { effect, estimate, points, storyBench } from "lessons/story";
import { slider } from "widgets";

const ARROWS = { z_v: "rush hour → speeding", z_a: "rush hour → near miss", v_m: "speeding → brakes late", m_a: "brakes late → near miss" };
const BREAKS = { v_a: "speeding → near miss", z_m: "rush hour → brakes late" };

export default async function (bench) {
  const controls = (change) => {
    const sliders = (arrows) => Object.entries(arrows).map(([name, label]) => slider(label, { value: data.story[name] }, (value) => change({ [name]: value })));
    return h("div.small", sliders(ARROWS), h("h3", { style: { margin: "10px 0 4px" } }, "Break an assumption"), sliders(BREAKS));
  };
  await storyBench(bench, { shown: ["naive", "front_door", "truth"], hidden: true, controls });
  return {
    question: "Let speeding also cause near misses directly (0.2 on its slider). What does the front-door estimate do?",
    choices: ["It stays right", "It comes out too low", "It comes out too high"],
    async reveal() {
      const { front_door, truth } = await estimate({ v_a: 0.2 });
      const error = effect(front_door) - effect(truth);
      return [Math.abs(error) < 1e-6 ? 0 : error < 0 ? 1 : 2,
        `It gives ${points(front_door)}, and the truth is ${points(truth)}. It counts only what passes through the mediator, and nothing in the data warns you.`];
    },
  };
}
