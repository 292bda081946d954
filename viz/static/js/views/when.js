import { clock, h, listed } from "dom";
import { columns, heading, signedBar, strip, swatch } from "widgets";

export const keyFrame = (view, number, ...more) => {
  const clip = view.why.clips[number];
  const note = clip.dropped ? " dropped" : clip.replaced ? " swapped" : "";
  return [h("img", { src: view.pictures[number], alt: "" }), more, h("span.corner", number + 1, note)];
};

export const pickedClips = (why) => why.clips.flatMap((clip, number) => (clip.selected ? [number] : []));

function sentence(why) {
  const picked = pickedClips(why);
  if (why.scene_stands_out === null) return "This model selects no causal scene: it always answers from every clip.";
  if (!picked.length) return "Every clip is dropped, so there is no causal scene.";
  const names = `clip${picked.length > 1 ? "s" : ""} ${listed(picked)}`;
  if (why.clips.length === 1) return "This is one picture, so it is the whole scene.";
  if (why.change?.scene_pinned) return `The causal scene is pinned to ${names}, whatever the scores.`;
  return why.scene_stands_out ? `The causal scene is ${names}.` : `No clip stands out: the scores are too close. The picks are ${names}.`;
}

export function whenView(view) {
  const { why } = view;
  const scored = why.scene_stands_out !== null;
  const top = Math.max(0.5, ...why.clips.map((clip) => clip.score));
  const even = 1 / Math.max(why.clips.filter((clip) => !clip.dropped).length, 1);
  const shapley = why.attribution?.shapley;
  const errors = why.attribution?.shapley_error;
  const extent = shapley && Math.max(0.25, ...shapley.map(Math.abs));
  const reading = scored ? "How well each clip fits the question. The best few are the causal scene" + (why.reading ? ", and only they are read closely." : ".") : "The clips that the video is cut into.";
  return [
    heading("When", reading, view.lesson("eq. 3–4", "gumbel")),
    strip(why.clips.length, why.clips.map((clip, number) =>
      h("button.plain.clip",
        {
          key: `clip ${number}`,
          "aria-label": `Clip ${number + 1}${clip.selected ? ", in the causal scene" : ""}`,
          "aria-current": number === view.clip,
          class: { picked: clip.selected, dimmed: why.scene_stands_out && !clip.selected, dropped: clip.dropped },
          onclick: () => view.chooseClip(number),
        },
        scored && columns([[clip.score, clip.selected ? "orange" : "grey"]], top, even),
        h("span.picture", keyFrame(view, number)),
        why.duration > 0 && h("span.time", `${clock(clip.start)}–${clock(clip.end)}${clip.end < 60 ? " s" : ""}`),
        shapley ? signedBar(shapley[number], extent) : view.live && h("span.signed")))),
    h("div.legend",
      h("b", { id: "scene", style: { color: "var(--ink)", "font-size": "13px" } }, sentence(why)),
      scored && [swatch("orange", "picked"), swatch("grey", "not picked"), h("span", "┄ even share")],
      shapley && h("span", `± what the clip adds to log p(“${why.attribution.answer}”): its Shapley value`, errors && `, sampled, with a standard error of up to ${Math.max(...errors).toFixed(2)}`)),
  ];
}
