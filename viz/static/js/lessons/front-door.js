import { range, reset } from "course/controls";
import { labelOf } from "course/settings";
import { storyView } from "course/story";
import { h } from "dom";

export const quick = true;

const WHY = "The arrows into one event add up to 1 at most, or its chance would pass 100%.";

/** @param {import("course/bench").Bench} bench */
export default function (bench) {
  const sliders = (...names) => names.map((name) => range(bench, name));
  const held = bench.lowered.map((name) => `“${labelOf(name)}” is held at ${bench.settings[name]}. `);
  return storyView(
    bench,
    { hidden: true },
    h(
      "div.pair",
      h("div", h("h3", "The arrows' strengths"), sliders("z_v", "z_a", "v_m", "m_a")),
      h("div", h("h3", "Arrows that break an assumption"), sliders("v_a", "z_m"), h("p.resetting", reset(bench))),
    ),
    h("p.small", { id: "limit", role: "status", class: { notice: held.length, soft: !held.length } }, held, WHY),
  );
}
