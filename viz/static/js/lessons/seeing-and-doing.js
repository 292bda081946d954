import { reset } from "course/controls";
import { DEFAULTS } from "course/settings";
import { storyView } from "course/story";
import { h } from "dom";

export const quick = true;

/** @param {import("course/bench").Bench} bench */
export default function (bench) {
  const cut = (name) => bench.change({ [name]: bench.settings[name] ? 0 : DEFAULTS[name] });
  return storyView(
    bench,
    { cut },
    h("div.row", h("span.soft", "Click an arrow to cut it, and again to mend it."), reset(bench)),
  );
}
