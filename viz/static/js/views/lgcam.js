import { h, percent } from "dom";
import { columns, heading, strip, swatch } from "widgets";

const FLAT = 0.25;

export function streamStrip(why, name, shown = 2) {
  const { local, global, entries } = why.lgcam[name];
  const kept = why.clips.map((clip) => !clip.dropped);
  const even = 1 / Math.max(kept.filter(Boolean).length, 1);
  const top = Math.max(3 * even, ...local, ...global);
  const flat = [local, global].every((each) => each.every((weight, i) => !kept[i] || Math.abs(weight / even - 1) < FLAT));
  return strip(why.clips.length,
    h("h3", name === "motion" ? "Motion" : "Appearance", flat && h("span.soft", " · nearly flat: no clip is favoured")),
    why.clips.map((_, i) => h("div.clip",
      columns([[local[i], "blue"], [global[i], "green"]], top, even),
      h("span.time", `clip ${i + 1}`),
      h("span.entries", entries[i].slice(0, shown).map((entry) => h("span", `${entry.name} `, h("b", percent(entry.weight))))))));
}

export function lgcamView(view) {
  const { why } = view;
  const link = view.lesson("eq. 5–7", "lgcam");
  if (!why.lgcam) return heading("Compared with what", "This model has no front door, so it has no local or global weights.", link);
  return [
    heading("Compared with what", "LGCAM weighs each clip as it is, and by the typical training scenes that it recalls.", link),
    Object.keys(why.lgcam).filter((name) => why.lgcam[name]).map((name) => streamStrip(why, name)),
    h("div.legend",
      swatch("blue", "local weight"), swatch("green", "global weight"), h("span", "┄ even share"),
      h("span", "Below each clip: the dictionary entries that it draws on most, named by their nearest words where the backbone can.")),
  ];
}
