import { h } from "dom";
import { effect, estimate, points, storyBench } from "lessons/story";

export default async function (bench) {
  const controls = () => h("p.small.soft", "Click an arrow to cut it, and again to mend it. The bars are the chance of a near miss.");
  await storyBench(bench, { shown: ["naive", "truth"], cuttable: true, controls });
  return {
    question: "Cut the arrow from braking late to near miss, so that speeding does no harm at all. Do speeding vans still have more near misses?",
    choices: ["They still do", "They no longer do"],
    async reveal() {
      const { naive, truth } = await estimate({ m_a: 0 });
      return [effect(naive) > 0.001 ? 0 : 1, `Seeing gives ${points(naive)}, and doing ${points(truth)}. Now find a cut that makes the two agree.`];
    },
  };
}
