// Each model's answer over its own clips' Shapley values, all on one time axis and one scale.
import { clamp, clock, h, percent, signed, unitUpTo } from "dom";
import { extentOf } from "heat";
import { swatch, tinted } from "widgets";

const TICKS = [0, 0.25, 0.5, 0.75, 1];

function lane({ name, why }, place, extent, seek) {
  const { shapley, occlusion } = why.attribution;
  return h(
    "div.lane",
    why.clips.map((clip, number) => {
      const value = shapley[number];
      const bar = {
        height: percent(Math.abs(value) / extent / 2, 1),
        [value < 0 ? "top" : "bottom"]: "50%",
        ...tinted(value < 0 ? "against" : "for"),
      };
      return h(
        "button.plain",
        {
          key: `${name} ${number}`,
          "aria-label": `${name}, clip ${number + 1}: ${signed(value)}`,
          class: { picked: clip.selected || occlusion?.scene.includes(number) },
          style: { left: percent(place(clip.start), 2), width: percent(place(clip.end) - place(clip.start) || 1, 2) },
          onclick: () => seek(clip.key_time),
        },
        h("i", { style: bar }),
        h("span", { class: { above: value < 0 } }, signed(value)),
      );
    }),
    h("b.playhead"),
  );
}

function heading({ name, prediction, confidence, correct, why }) {
  // Under an intervention, or after a change of model, the answer is no longer the one that was scored.
  const scored = !why || why.answer === prediction;
  const sure = why?.answers[0].probability ?? confidence;
  return h(
    "p.row",
    h("b", name),
    h(
      "span.spoken",
      { class: { good: scored && correct, bad: scored && !correct } },
      scored && (correct ? "✓ " : "✗ "),
      why?.answer ?? (prediction || "(no answer)"),
    ),
    sure !== null && h("span.soft", percent(sure)),
  );
}

export function lanesView({ question, options }, sides, seek) {
  const tested = sides.filter(({ why }) => why?.attribution);
  const clips = tested.flatMap(({ why }) => why.clips);
  const [start, end] = [Math.min(...clips.map((clip) => clip.start)), Math.max(...clips.map((clip) => clip.end))];
  const place = (time) => (time - start) / (end - start || 1);
  const extent = extentOf(tested.flatMap(({ why }) => why.attribution.shapley));
  const lacking = ({ name, why, trouble, no_video_prediction: blind }) =>
    h(
      "p.small.soft.waiting",
      trouble ??
        (why
          ? "Testing each clip…"
          : [
              `Only the predictions of ${name} are here, so it has no explanation.`,
              blind && ` With no video it says “${blind}”.`,
            ]),
    );
  return [
    h("h2", question),
    options.length > 0 && h("p.small.soft", `Options: ${options.filter(Boolean).join(" · ")}`),
    sides.map((side) =>
      h("div.stack.model", heading(side), side.why?.attribution ? lane(side, place, extent, seek) : lacking(side)),
    ),
    end > start &&
      h(
        "div.axis",
        { "data-start": start, "data-end": end },
        TICKS.map((share) => h("span", `${clock(start + share * (end - start))}${unitUpTo(end)}`)),
      ),
    tested.length > 0 &&
      h(
        "div.legend",
        swatch("for", "for that model's answer"),
        swatch("against", "against"),
        h("span", "Shapley values, in log-probability. The model's scene is outlined. Click a clip to see it."),
      ),
  ];
}

export function movePlayhead(root, time) {
  const { start, end } = root.querySelector(".axis")?.dataset ?? {};
  root.style.setProperty("--now", percent(clamp((time - start) / (end - start) || 0, 0, 1), 2));
}
