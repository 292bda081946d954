import { fill, h } from "dom";
import { explain, latest } from "pages/server";
import { streamStrip } from "views/lgcam";
import { keyFrame } from "views/when";
import { select, strip, swatch } from "widgets";

const VIDEOS = [["reel", "four scenes"], ["dog", "a dog"], ["city", "city traffic"], ["rabbit", "a cartoon rabbit"]];
const ask = (name, edits, call) => explain({ video: `example:${name}`, question: "what is in the video?", do: edits }, call);

export default async function (bench) {
  const call = latest();
  async function show(name, on) {
    const view = await ask(name, { global_branch: on }, call);
    const { why } = view;
    fill(bench,
      h("div.row", select("Video", VIDEOS, name, (value) => show(value, on)),
        h("label", h("input", { type: "checkbox", key: "global", checked: on, onchange: () => show(name, !on) }), " Use the global branch")),
      strip(why.clips.length, why.clips.map((_, i) => h("span.clip", h("span.picture", keyFrame(view, i))))),
      streamStrip(why, "appearance"),
      h("div.legend", swatch("blue", "local weight"), swatch("green", "global weight"), "Below each clip: the entries that it draws on."),
      h("p", { id: "effect" }, h("b", why.question), " ", why.change?.sentence ?? why.summary));
  }
  await show("reel", true);
  return {
    question: "If the global weights were really P(v), every video would draw on the same dictionary entries. Do the dog and the city?",
    choices: ["Mostly the same entries", "Mostly different ones"],
    async reveal() {
      const replies = await Promise.all(["dog", "city"].map((name) => ask(name, {})));
      const [dog, city] = replies.map(({ why }) => new Set(why.lgcam.appearance.entries.flat().map((entry) => entry.index)));
      const shared = [...dog].filter((entry) => city.has(entry)).length;
      return [shared > dog.size / 2 ? 0 : 1, `Of the ${dog.size} entries that the dog's clips draw on most, ${shared} are among the city's. That is the second gap.`];
    },
  };
}
