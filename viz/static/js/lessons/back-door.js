import { effect, estimate, points, storyBench } from "lessons/story";
import { slider } from "widgets";

export default async function (bench) {
  const controls = (change) => slider("How well rush hour is recorded", { value: 1 }, (recorded) => change({ recorded }));
  await storyBench(bench, { shown: ["naive", "back_door", "truth"], controls });
  return {
    question: "The record of rush hour is right three times in four (0.5 on the slider). How much of the bias does adjusting for it remove?",
    choices: ["More than half", "Less than half"],
    async reveal() {
      const { naive, back_door, truth } = await estimate({ recorded: 0.5 });
      const removed = (effect(naive) - effect(back_door)) / (effect(naive) - effect(truth));
      return [removed > 0.5 ? 0 : 1, `It removes ${Math.round(100 * removed)}%: the estimate is ${points(back_door)}, between seeing's ${points(naive)} and the true ${points(truth)}.`];
    },
  };
}
