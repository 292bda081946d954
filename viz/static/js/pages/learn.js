import { byId, data, fill, h } from "dom";
import "pages/server";

const { question, choices, reveal } = await (await import(`lessons/${data.lesson}`)).default(byId("bench"));

// A lesson's `reveal` works out the right choice, and its reason, from the live numbers.
const outcome = h("p", { id: "reveal", "aria-live": "polite" });
const buttons = choices.map((choice, number) => h("button", {
  onclick: async () => {
    buttons.forEach((each, i) => each.setAttribute("aria-pressed", i === number));
    fill(outcome, "Working it out…");
    const [right, reason] = await reveal();
    fill(outcome, h("b", { class: { good: right === number, bad: right !== number } }, right === number ? "Yes. " : `No: ${choices[right].toLowerCase()}. `), reason);
  },
}, choice));
fill(byId("predict"), h("p", h("b", "Predict. "), question), h("div.row", buttons), outcome);
