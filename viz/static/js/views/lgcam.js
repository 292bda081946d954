// The front door: LGCAM's weights, and the dictionary entries that each clip draws on.
import { h, percent } from "dom";
import { meter, meters, select } from "widgets";

/** @import { Entry, StreamAttention } from "api-types" */
/** @import { Shown } from "views/explanation" */

const FLAT = 0.25;
const RECALLED = 0.1;
const STREAMS = ["appearance", "motion"];

/** @param {Entry} entry */
const isNamed = ({ name, index }) => name !== `entry ${index}`;

/**
 * The name of a clip's heaviest entry, if it has one and the clip does draw on it.
 * @param {Entry[]} entries
 */
export const recalled = ([first]) => (first && first.weight >= RECALLED && isNamed(first) ? first.name : null);

/**
 * The scale reaches at least three even shares, so that flat weights look flat.
 * @param {StreamAttention} stream
 */
export function scaleOf({ local, global }, clips) {
  const even = 1 / Math.max(clips.filter((clip) => !clip.dropped).length, 1);
  const isFlat = (weights) => weights.every((weight, i) => clips[i].dropped || Math.abs(weight / even - 1) < FLAT);
  const flat = [local, global].filter((weights) => weights.some(Boolean)).every(isFlat);
  return { even, top: Math.max(3 * even, ...local, ...global), flat };
}

/** @param {Shown} view */
function withAndWithout({ why, withoutGlobal }) {
  if (!withoutGlobal) return null;
  const [[own], [other]] = [why.answers, withoutGlobal];
  return h(
    "div",
    { id: "without-global" },
    h("h3", "What the global branch changes"),
    meters([
      [`with it: ${own.text}`, own.probability, "blue"],
      [`without it: ${other.text}`, other.probability, "grey"],
    ]),
  );
}

/** @param {Shown} view */
export function frontDoorStage(view) {
  const { why, look, clip } = view;
  const stream = why.lgcam?.[look.stream];
  if (!stream) return h("p", "This model has no front door, so it has no local or global weights.");
  const streams = STREAMS.filter((name) => why.lgcam?.[name]).map((name) => [name, name]);
  const entry = (each) =>
    h(
      "tr",
      h("th", isNamed(each) ? `like “${each.name}”` : h("span.soft", each.name)),
      h("td", meter(each.weight, "global")),
    );
  return [
    h(
      "p",
      "LGCAM weighs each clip twice: as it is (",
      h("b.local", "local"),
      "), and by the typical training scenes that it recalls (",
      h("b.global", "global"),
      "). ",
      h("b", "These weights do not depend on the question."),
      scaleOf(stream, why.clips).flat && " Here they are nearly even: no clip is favoured.",
    ),
    withAndWithout(view),
    stream.entries[clip].length > 0 &&
      h(
        "div",
        { id: "entries" },
        h("h3", `What clip ${clip + 1} recalls`),
        h("table.meters", h("tbody", stream.entries[clip].map(entry))),
        h(
          "p.small.soft",
          `Its weights are ${percent(stream.local[clip], 1)} local and ${percent(stream.global[clip], 1)} global. An entry of the dictionary is named only where a word fits it. Click another clip for its entries.`,
        ),
      ),
    streams.length > 1 && select("Features", streams, look.stream, (chosen) => view.choose({ stream: chosen })),
  ];
}
