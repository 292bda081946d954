// Gumbel sampling: how often each clip would be picked with noise, and which answers follow.
import { fill, h, listed, percent } from "dom";
import { latest } from "pages/server";
import { meter, slider, strip } from "widgets";

export function drawsPanel(currentAsk) {
  const call = latest();
  const result = h("div.stack", { id: "draws", "aria-live": "polite" });
  let noise = 1, seed = 0;

  async function draw() {
    const drawn = await call("draws", { ask: currentAsk(), noise, seed });
    fill(result,
      strip(drawn.picks.length, drawn.picks.map((share) => meter(share, "orange"))),
      h("p.small",
        `How often each clip was picked in ${drawn.count} draws. The answers that followed: `,
        drawn.answers.map((each, i) => [i > 0 && ", ", h("b", each.text), ` ${percent(each.probability)}`]),
        `. The last draw picked ${listed(drawn.last)}, and answered “${drawn.last_answer}”.`));
  }

  const root = h("div.stack.small",
    h("div.row",
      slider("Gumbel noise", { value: noise, max: 3, step: 0.1 }, (value) => ((noise = value), draw())),
      h("button", { onclick: () => (seed++, draw()) }, "Draw again")),
    result);
  const reset = (usable) => {
    call.stop();
    fill(result);
    root.hidden = !usable;
  };
  return { root, reset };
}
