// Stands in for the app on a static site: it finds the reply that was computed ahead, or says what needs the app.
import { data } from "dom";
import { keyOf, packAt, restored } from "pages/site/packs";
import { FIRST_LOOK, mapsOf } from "views/maps";

const BY_PATH = {
  verdict: "Testing a changed answer or another candidate",
  "smallest-change": "Searching for the smallest change",
  adjust: "Averaging with other clips or after a change",
  export: "Saving a file",
  upload: "Your own video",
  learn: "This setting",
};
const BY_EDIT = {
  blank: "Painting",
  mask_words: "Striking a word",
  edit_words: "Replacing a word",
  replace_rest: "Swapping clips",
  replace_scene: "Swapping clips",
};

/** Each suggested question and each lesson has packs of its own. */
const topicOf = (path, { ask }) =>
  ask ? keyOf("", [ask.video, ask.question, ask.options]) : path.split("/").slice(0, 2).join("/");

const topics = new Map(data.site.topics.map((packs) => [topicOf(packs[0].sample[0], packs[0].sample[1]), packs]));

function whatWasAsked(path, body) {
  const edits = Object.keys(body.ask?.do ?? {});
  if (path !== "explain") return BY_PATH[path.split(/[/?]/)[0]] ?? "This";
  if (!topics.has(topicOf(path, body))) return "A question other than the suggested ones";
  if (body.ask.span) return "Another range of the video";
  if (edits.length > 1) return edits.map((each) => BY_EDIT[each]).find(Boolean) ?? "Mixing two kinds of intervention";
  return BY_EDIT[edits[0]] ?? "This";
}

/** The page has a key frame already if it says so, and can take the mean of the heads itself. */
function explained({ why, fresh, ...reply }, { have }) {
  const lacking = Object.entries(fresh).filter(([name]) => !have.includes(name));
  if (why.coattention?.word_to_region === "mean") {
    const mean = mapsOf(why, { ...FIRST_LOOK, layer: why.coattention.layers.length - 1 });
    why = { ...why, coattention: { ...why.coattention, word_to_region: mean?.word_to_region } };
  }
  return { ...reply, why, fresh: Object.fromEntries(lacking) };
}

export async function replyTo(path, body) {
  const key = keyOf(path, body);
  const firsts = {};
  for (const { file, paths } of topics.get(topicOf(path, body)) ?? []) {
    if (!paths.includes(path)) continue;
    const pack = await packAt(file);
    Object.assign(firsts, pack.firsts);
    if (!pack.replies.has(key)) continue;
    const reply = restored(pack.replies.get(key), firsts[path]);
    return path === "explain" ? explained(reply, body) : reply;
  }
  throw new DOMException(`${whatWasAsked(path, body)} needs the app.`, "NeedsApp");
}
