// A long video: how well each part fits the question, and the stretch that is explained.
import { clamp, clock, h, percent, timeRange } from "dom";

/** Seconds that a click on the curve explains. */
const STRETCH = 8;

/** @param {import("views/explanation").View} view */
export function searchView({ why, controls }) {
  if (!why?.search) return null;
  const { search, duration, clips } = why;
  const over = ({ start, end }) => ({
    left: percent((start + end) / 2 / duration, 2),
    width: percent((end - start) / duration, 2),
  });
  const outline = search.parts.map(({ end, fit }) => `V${(1 - fit).toFixed(3)}H${end.toFixed(2)}`).join("");
  const stretchAt = ({ target, currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const start = Math.round(clamp(((clientX - left) / width) * duration - STRETCH / 2, 0, duration - STRETCH));
    if (!target.closest("button")) controls.range([start, Math.min(start + STRETCH, duration)]);
  };
  const peak = (each, number) =>
    h(
      "button.peak",
      {
        key: `peak ${number}`,
        style: { left: over(each).left },
        title: `${timeRange(each)}, fit ${percent(each.fit)}`,
        "aria-label": `Peak ${number + 1}: ${timeRange(each)}, fit ${percent(each.fit)}`,
        "aria-pressed": number === search.shown,
        disabled: !controls?.editable,
        onclick: () => controls.range([each.start, each.end]),
      },
      number + 1,
    );
  return h(
    "div.track",
    h("div.label", h("b", `Whole video, ${clock(duration)}`), h("small", "fit; click another part")),
    h(
      "div.curve",
      { class: { live: controls?.editable }, onclick: controls?.editable ? stretchAt : null },
      h(
        "svg",
        { viewBox: `0 0 ${duration} 1`, preserveAspectRatio: "none", "aria-hidden": true },
        h("path", { d: `M0 1${outline}V1Z` }),
      ),
      h("i.window", { style: over({ start: clips[0].start, end: clips[clips.length - 1].end }) }),
      search.peaks.map(peak),
    ),
  );
}
