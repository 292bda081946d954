// The Explain page's state is one `ask`, which the address bar holds too.
import { byId, data, fill, h, toggled } from "dom";
import { CaseBar } from "pages/case";
import { acceptVideos } from "pages/explain/bring";
import { drawsPanel } from "pages/explain/draws";
import { readForm, showDuration, showSuggestions, showVideos, writeForm } from "pages/explain/form";
import { interveneView, searching } from "pages/explain/intervene";
import * as player from "pages/explain/player";
import { address, complain, download, explain, fromAddress, latest, showingProgress } from "pages/server";
import { Explanation } from "views/explanation";
import { LEVELS } from "views/trust";
import { options, select } from "widgets";

const AFTER_PAINT_MS = 40;
const TYPING_PAUSE_MS = 200;
const [answering, testing, preparing] = [latest(), latest(), latest()];
const uploads = [];
const from = fromAddress("from");
let ask, wanted, about, bar, undo = [], blanking = false;

const generated = (checkpoint) => data.checkpoints.find((each) => each.name === checkpoint)?.generated;
const offered = (checkpoint) => (generated(checkpoint) ? data.generated : [...data.examples, ...uploads]);
const suggested = ({ text, options = [] }) => ({ question: text, options });
const isSaved = () => ask.video.startsWith("saved:");
const undoButtons = () => h("span.row.push",
  h("button", { key: "undo", onclick: () => go({ do: undo.pop() ?? {} }, true) }, "Undo"),
  h("button", { key: "reset", onclick: () => go({}) }, "Reset"));

const view = new Explanation(byId("views"), {
  extras: {
    answer: ({ why }) => {
      const level = why.attribution?.answer === why.answer && LEVELS[why.attribution.trust.level];
      const truth = about?.questions.find((each) => each.text === why.question);
      return h("div.row.small",
        (truth?.truth ?? truth?.answer) && h("span.badge", `True answer: ${truth.truth ?? truth.answer}`),
        level && h("a.badge", { href: "#trust", style: { "box-shadow": `inset 0 0 0 1.5px var(--${why.cautions.length ? "grey" : level[0]})`, color: "inherit" } }, level[1]),
        !isSaved() && (why.change ? undoButtons() : h("a", { href: "#intervene" }, "Intervene ↓")));
    },
    where: () => !isSaved() && h("button.chip", { key: "blanking", "aria-pressed": blanking, onclick: () => setBlanking(!blanking) },
      blanking ? "Click regions to blank them" : "Blank regions"),
    trust: ({ why }) => !isSaved() &&
      select("Test the answer", why.answers.map((each) => [each.text, each.text]), why.attribution?.answer, attribute),
  },
  drawn: (shown) => (player.repaint(shown), remember()),
  seek: player.seek,
  blank: (cell) => blanking && change({ blank: toggled((wanted.do.blank ?? []).map(String), String(cell)).map((each) => each.split(",").map(Number)) }),
});
const draws = drawsPanel(() => ask);
const intervene = h("section.card", { id: "intervene", hidden: true });
view.cards.trust.id = "trust";
view.cards.when.append(draws.root);
byId("views").append(intervene);

function setBlanking(on) {
  blanking = on;
  view.set({});
}

function remember() {
  const json = (value) => (value && Object.keys(value).length ? JSON.stringify(value) : null);
  const inCase = bar?.follow(ask);
  const parts = { video: ask.video, question: ask.question, checkpoint: ask.checkpoint, word: view.word };
  const structured = { options: json(ask.options), span: json(ask.span), do: json(ask.do), from: inCase ? json(from) : null };
  history.replaceState(null, "", address("/", { ...parts, ...structured, case: inCase }) + location.hash);
}

async function say(sentence, work) {
  byId("status").textContent = sentence;
  byId("views").ariaBusy = true;
  const slow = !ask && setTimeout(() => (byId("status").textContent = `${sentence} The first use downloads 3.8 GB of backbones; the terminal shows how far it is.`), 8000);
  try {
    return await work;
  } finally {
    clearTimeout(slow);
    byId("status").textContent = "";
    byId("views").ariaBusy = false;
  }
}

/** Asks with `changes` made. Only `intervening` keeps the intervention. On a refusal the view stays. */
async function go(changes, intervening = false, word = undefined) {
  complain(null);
  testing.stop();
  searching.stop();
  const next = (wanted = { ...(ask ?? wanted), do: {}, ...changes });
  writeForm(next);
  let reply;
  try {
    reply = await say(next.video === ask?.video ? "Asking…" : "Watching the video…", explain(next, answering));
  } catch (error) {
    if (error.name !== "AbortError" && ask) draw((wanted = ask));
    throw error;
  }
  if (!intervening) undo = [];
  ask = next;
  about = reply.generated ?? offered(ask.checkpoint).find((each) => each.video === ask.video);
  if (isSaved()) writeForm({ ...ask, question: reply.why.question, options: reply.why.options });
  const auditLink = ["the model's audit", `${address("/model", { checkpoint: ask.checkpoint })}#audit`];
  Object.assign(view, { auditLink: !isSaved() && auditLink, clip: null });
  view.show(reply, word);
  player.play(view, ask.video);
  draws.reset(!isSaved() && reply.why.scene_stands_out !== null && reply.why.clips.length > 1);
  showDuration(reply.why.duration);
  drawChoices(ask);
  // The answer is painted before the controls below it are built, and before its tests begin.
  await new Promise((painted) => setTimeout(painted, AFTER_PAINT_MS));
  if (ask === next) draw();
}

function draw() {
  drawChoices(ask);
  const others = offered(ask.checkpoint).filter((each) => each.video !== ask.video);
  const startBlanking = () => (setBlanking(true), view.cards.where.scrollIntoView());
  intervene.hidden = isSaved();
  fill(intervene, interveneView(view, { ask, others, change, undoButtons, startBlanking }));
  if (isSaved()) view.set({ trouble: "This explanation was saved without these tests." });
  else if (!view.why.attribution) attribute();
}

function drawChoices({ checkpoint, video }) {
  fill(byId("checkpoint"), options(data.checkpoints.map(({ name }) => [name, name]), checkpoint));
  byId("audit").href = address("/model", { checkpoint });
  byId("bring").hidden = generated(checkpoint);
  byId("question").readOnly = byId("options").readOnly = generated(checkpoint);
  showVideos(offered(checkpoint), video, choose);
  showSuggestions(about, wanted, (each) => go(suggested(each)));
}

async function attribute(answer) {
  const { why } = view;
  try {
    const attribution = await showingProgress(testing("attribution", { ask, answer }), ask.checkpoint, () => view.cards.trust.querySelector(".waiting"));
    if (view.why === why) view.set({ why: { ...why, attribution } });
  } catch (error) {
    if (error.name !== "AbortError") view.set({ trouble: error.message });
  }
}

function change(edits) {
  const kept = Object.entries({ ...wanted.do, ...edits }).filter(([, value]) => value !== undefined && value.length !== 0);
  const before = wanted.do;
  return go({ do: Object.fromEntries(kept) }, true).then(() => undo.push(before));
}

function choose({ video, questions }, checkpoint = wanted.checkpoint) {
  // An upload has no suggestions. It keeps a question that the visitor typed, but not an example's.
  const typed = readForm();
  const own = typed.question.trim() && !about?.questions.some((each) => each.text === typed.question);
  const asked = questions.length ? suggested(questions[0]) : own ? typed : suggested({ text: "what is in the video?" });
  return go({ ...asked, video, checkpoint, span: null });
}

// A pause in typing gets the answer ready, so that asking only has to draw it. In a class the
// cores are better spent on others' questions.
let pause;
byId("question").oninput = () => {
  clearTimeout(pause);
  const prepare = () => explain({ ...ask, do: {}, ...readForm(view.why.duration) }, preparing).catch(() => {});
  if (ask && !isSaved() && !data.shared) pause = setTimeout(prepare, TYPING_PAUSE_MS);
};
byId("ask").onsubmit = (event) => {
  event.preventDefault();
  clearTimeout(pause);
  if (ask && isSaved()) complain(new Error("This is a saved explanation; choose a video to ask another question."));
  else go(readForm(view.why?.duration ?? 1e9));
};
byId("checkpoint").onchange = ({ target: { value } }) =>
  generated(value) === generated(wanted.checkpoint) ? go({ checkpoint: value }) : choose(offered(value)[0], value);
byId("share").onclick = async ({ target: { dataset: { form } } }) => {
  if (form === "link") await (navigator.clipboard?.writeText(location.href) ?? prompt("Copy this link", location.href));
  else if (form) await say("Preparing the file…", download(`export/${form}`, { ask, word: view.word }, `explanation.${form}`));
};
acceptVideos((upload) => {
  if (!upload.video.startsWith("saved:")) uploads.push(upload);
  return choose(upload);
}, say);

async function start() {
  const given = new URLSearchParams(location.search);
  const checkpoint = given.get("checkpoint") ?? from?.checkpoint ?? data.checkpoints[0].name;
  const first = offered(checkpoint).find((each) => each.video === given.get("video")) ?? offered(checkpoint)[0];
  const opening = { video: first.video, checkpoint: generated(checkpoint) === undefined ? data.checkpoints[0].name : checkpoint, ...suggested(first.questions[0]), span: null, do: {} };
  const linked = {
    ...(given.has("question") && { question: given.get("question"), options: fromAddress("options") ?? [] }),
    video: given.get("video") ?? first.video, checkpoint, span: fromAddress("span"), do: fromAddress("do") ?? {},
  };
  drawChoices((wanted = opening));
  try {
    if (from && given.has("case")) {
      bar = new CaseBar(from, go);
      if (!given.has("question")) return await bar.go(given.get("case"));
      await bar.load(given.get("case"));
    }
    await go(linked, true, given.has("word") ? +given.get("word") : undefined);
  } catch (error) {
    if (error.name === "AbortError") return;
    if (location.search) await go(opening);
    throw error;
  }
}
start();
