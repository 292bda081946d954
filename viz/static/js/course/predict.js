// A lesson's prediction. The first answer stands, and the outcome comes from the app.
import { pageOf, showing, writePage } from "course/notebook";
import { sameResult } from "course/settings";
import { byId, data, h, patch } from "dom";
import { patiently, post } from "pages/server";

const { name, trains, prediction: asked } = data.lesson;

/** @param {import("course/bench").Bench} bench */
export function showPrediction(root, bench) {
  let asking = false;
  let failure = null;
  const made = () => pageOf(name).prediction;
  const isShown = () => sameResult(bench.settings, asked.settings);

  async function reveal() {
    if (asking || !made() || made()?.right) return;
    [asking, failure] = [true, null];
    draw();
    try {
      const found = await patiently(() => post(`learn/${name}/outcome`, {}));
      const prediction = made();
      if (found && prediction)
        writePage(name, { prediction: { ...prediction, right: asked.choices[found.right], reason: found.reason } });
    } catch (error) {
      failure = error.message;
    }
    asking = false;
    draw();
  }

  function tryIt() {
    bench.change(asked.settings);
    if (trains && !bench.result) bench.train();
  }

  function choose(choice) {
    if (made()) return;
    writePage(name, { prediction: { question: asked.question, choice, at: new Date().toISOString() } });
    if (trains) tryIt();
    reveal();
  }

  /** @param {import("course/notebook").Prediction} prediction */
  function outcome({ choice, right, reason }) {
    const offer = (label) => h("button", { key: "try", onclick: tryIt }, label);
    if (right) {
      const verdict =
        right === choice ? h("b.good", "Yes. ") : h("b.bad", `No: ${right[0].toLowerCase()}${right.slice(1)}. `);
      return [verdict, reason, " ", asked.shows && !isShown() && offer("Set this up below")];
    }
    if (failure) return [h("span.bad", failure), " ", h("button", { onclick: reveal }, "Try again")];
    if (asking || !trains) return "Working it out…";
    return isShown() && (bench.waiting || bench.progress)
      ? "The training below will tell."
      : offer("Train to find out");
  }

  function draw() {
    const prediction = made();
    const button = (choice) => {
      const chosen = choice === prediction?.choice;
      return h(
        "button",
        { "aria-pressed": chosen, disabled: Boolean(prediction) && !chosen, onclick: () => choose(choice) },
        choice,
      );
    };
    patch(
      root,
      h(
        "p",
        h("b", "Predict. "),
        asked.question,
        trains && !prediction && !data.site && " Answering starts that training.",
      ),
      h("div.row", asked.choices.map(button)),
      h(
        "p",
        { id: "reveal", "aria-live": "polite" },
        prediction ? outcome(prediction) : h("span.small.soft", "Your first answer is the one that is kept."),
      ),
    );
    if (prediction?.right && !root.dataset.revealed) byId("after").open = root.dataset.revealed = true;
  }

  showing(draw);
  bench.addEventListener("shown", () =>
    trains && bench.result && isShown() && !made()?.right && made() ? reveal() : draw(),
  );
  reveal();
}
