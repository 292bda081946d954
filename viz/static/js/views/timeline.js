// One time axis: the clips, and a track for each thing that is known of them.
import { clock, h, percent, signed, timeRange, unitUpTo } from "dom";
import { extentOf } from "heat";
import { recalled, scaleOf } from "views/lgcam";
import { fullScore, shot } from "views/when";
import { swatch, tinted } from "widgets";

/** @import { View } from "views/explanation" */

/** @param {View} view */
const track = (view, name, stage, [title, ...lines], cells, even = 0) =>
  h(
    "div.track",
    { key: name, "data-track": name, style: { "--even": percent(even, 1) } },
    h(
      "button.plain.label",
      { onclick: () => view.open(stage) },
      h("b", title),
      lines.map((line) => h("small", line)),
    ),
    h("div.cells", { class: { ruled: even > 0 } }, cells),
  );

const fill = (colour, height, more = {}) =>
  h("i", { style: { ...tinted(colour), height: percent(height, 1), ...more } });

function effect(value, extent) {
  const size = Math.abs(value) / extent / 2;
  return h(
    "span.level",
    { class: { below: value < 0, faint: size < 0.05 } },
    fill(value < 0 ? "against" : "for", size, { bottom: percent(value < 0 ? 0.5 - size : 0.5, 1) }),
    h("span", signed(value)),
  );
}

/** @param {View} view */
function clipsTrack(view) {
  const { clips, why } = view;
  const frame = (clip, number) => {
    const note = clip.dropped ? "dropped" : clip.replaced ? "swapped" : "";
    const label = [
      `Clip ${number + 1} ${note}`.trim(),
      clip.end > 0 && timeRange(clip),
      clip.selected && "in the causal scene",
    ]
      .filter(Boolean)
      .join(", ");
    return h(
      "div.frame",
      { class: { picked: clip.selected, dropped: clip.dropped, dimmed: why?.scene_stands_out && !clip.selected } },
      h(
        "button.plain",
        {
          key: `clip ${number}`,
          "aria-label": label,
          title: label,
          "aria-current": number === view.clip,
          onclick: () => view.seek(number),
        },
        shot(view.pictures, number, view.heat),
        h("span.corner", number + 1, note && h("span", ` ${note}`)),
      ),
      why && view.controls?.editable && h("span.handles", view.controls.handles(view, number)),
    );
  };
  const reading = view.controls?.editable && clips.length > 1 ? "pin to the scene, or drop" : "each one's key frame";
  return track(view, "clips", "input", ["Clips", reading], clips.map(frame));
}

/** @param {View} view */
function selectionTrack(view) {
  const { clips } = view;
  if (clips.every((clip) => clip.score === null)) return null;
  const top = fullScore(clips);
  const even = 1 / Math.max(clips.filter((clip) => !clip.dropped).length, 1);
  const cells = clips.map(({ score, selected, dropped }) =>
    h(
      "span.level",
      { class: { faint: !selected } },
      fill(selected ? "scene" : "grey", (score ?? 0) / top),
      h("span", dropped ? "–" : percent(score)),
    ),
  );
  const flat = view.why?.scene_stands_out === false && clips.length > 1;
  return track(
    view,
    "selection",
    "selection",
    ["When", flat ? "no clip stands out" : "fit to the question"],
    cells,
    even / top,
  );
}

/** @param {View} view */
function lgcamTrack(view) {
  const stream = view.why?.lgcam?.[view.look.stream];
  if (!stream) return null;
  const { even, top } = scaleOf(stream, view.clips);
  const cell = (entries, number) => {
    const [local, global, name] = [stream.local[number], stream.global[number], recalled(entries)];
    const label = `Clip ${number + 1} in LGCAM: ${percent(local)} local, ${percent(global)} global${name ? `, like “${name}”` : ""}`;
    return h(
      "button.plain.level.paired",
      { key: `recalls ${number}`, title: label, "aria-label": label, onclick: () => view.seek(number, "door") },
      fill("local", local / top),
      fill("global", global / top),
      h("span", name && `like “${name}”`),
    );
  };
  const legend = [swatch("local", "local "), swatch("global", "global weight")];
  return track(
    view,
    "lgcam",
    "door",
    ["Compared with what", legend, "the same for any question"],
    stream.entries.map(cell),
    even / top,
  );
}

/** @param {View} view */
function effectTrack(view) {
  const found = view.why?.attribution;
  if (!found)
    return (
      view.why &&
      view.controls?.editable &&
      track(view, "effect", "answer", ["Measured effect", "of each clip"], h("span.waiting", view.untested))
    );
  const cells = found.shapley.map((value) => effect(value, extentOf(found.shapley)));
  return track(view, "effect", "answer", ["Measured effect", `for or against “${found.answer}”`], cells, 0.5);
}

/** @param {View} view */
export const rulerView = ({ clips }) =>
  clips.map(({ start, end }) => h("span", end > 0 && `${clock(start, end - start)}${unitUpTo(end)}`));

/** @param {View} view */
export const timelineView = (view) => [
  view.clips.length > 0 && clipsTrack(view),
  selectionTrack(view),
  lgcamTrack(view),
  effectTrack(view),
];
