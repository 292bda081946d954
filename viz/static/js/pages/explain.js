// The Explain page. A click changes the record; `draw` then makes the page and its address from it.
import { byId, data, patch } from "dom";
import { CaseBar } from "pages/case";
import * as api from "pages/explain/api";
import { acceptVideos } from "pages/explain/bring";
import { Controls } from "pages/explain/controls";
import { isGenerated, readForm, showChoices, writeForm } from "pages/explain/form";
import { askOf, changed, queryOf, recordOf, stepsOf } from "pages/explain/record";
import { isSaved, Results } from "pages/explain/results";
import { announce, during, showWait } from "pages/explain/status";
import { Wanted } from "pages/explain/wanted";
import { complain, fromAddress, pause } from "pages/server";
import { copyLink } from "pages/sharing";
import { Explanation } from "views/explanation";
import { FIRST_LOOK } from "views/maps";
import { progressBar } from "widgets";

/** @import { PageRecord } from "pages/explain/record" */

const TYPING_PAUSE_MS = 200;
const REST_AFTER_MS = 80;
const FIRST_USE_MS = 8000;

const videosFor = (checkpoint) => (isGenerated(checkpoint) ? data.generated : [...data.examples, ...data.uploads]);
const suggested = ({ text, options = [] }) => ({ question: text, options });

class Page {
  /** @type {PageRecord[]} The last record that was answered, and those asked since. A refusal goes back one. */
  earlier = [];
  /** @type {{resolve: Function, reject: Function} | null} */
  opener = null;
  painting = false;
  /** The timer of a drawing that was put off. */
  due = 0;
  results = new Results(() => this.draw());
  view = new Explanation(byId("views"), { choose: (look) => this.change({ look: { ...this.record.look, ...look } }) });
  from = fromAddress("from");
  /** @type {any} */
  bar = null;

  constructor() {
    const query = new URLSearchParams(location.search);
    const named = query.get("checkpoint") ?? this.from?.checkpoint;
    const checkpoint = isGenerated(named) === undefined ? data.checkpoints[0].name : named;
    const videos = videosFor(checkpoint);
    const { video, questions } =
      videos.find((each) => each.video === query.get("video") && each.questions.length) ?? videos[0];
    /** @type {PageRecord} */
    this.opening = {
      checkpoint,
      video,
      span: null,
      ...suggested(questions[0]),
      steps: [],
      answer: null,
      average: null,
      look: FIRST_LOOK,
    };
    this.record = this.opening;
  }

  async start() {
    const query = new URLSearchParams(location.search);
    try {
      if (this.from && query.has("case")) {
        this.bar = new CaseBar(this.from, ({ do: edits = {}, ...ask }) => this.open({ ...ask, steps: stepsOf(edits) }));
        if (!query.has("question")) return await this.bar.go(query.get("case"));
        await this.bar.load(query.get("case"));
      }
    } catch (error) {
      complain(error);
      if (this.results.answer.key) return;
    }
    this.followAddress();
  }

  followAddress() {
    let record = this.opening;
    try {
      record = recordOf(new URLSearchParams(location.search), this.opening);
    } catch {
      complain(new Error("Part of this link is damaged, so the page has started afresh."));
    }
    writeForm(record, true);
    this.replace(record);
  }

  /** @param {PageRecord} record */
  replace(record) {
    const old = this.record;
    if (JSON.stringify(askOf(record)) !== JSON.stringify(askOf(old))) this.earlier.push(old);
    this.record = record;
    this.results.follow(record);
    const looking = Object.keys(record).every((part) => part === "look" || record[part] === old[part]);
    const quick = this.results.shownFor(record) && record.look.stage === old.look.stage && !this.painting;
    if (!quick || !(looking || this.results.answer.pending)) return this.draw();
    // What was clicked for is painted first: another map now, or a quick reply as it comes.
    if (looking) {
      this.view.showMap(record.look);
      clearTimeout(this.due);
      this.due = setTimeout(() => this.draw(), REST_AFTER_MS);
    } else this.due ||= setTimeout(() => this.drawWaiting(), REST_AFTER_MS);
    byId("views").ariaBusy = String(this.results.answer.pending);
    byId("views").dataset.settled = "false";
  }

  change(changes) {
    if (!("look" in changes) || "steps" in changes) complain(null);
    if ("span" in changes && !("question" in changes)) writeForm({ ...readForm(), ...changes }, true);
    this.replace(changed(this.record, changes));
  }

  /** Another question is another entry in the browser's history. Cases have their own buttons for that. */
  ask(changes) {
    const next = changed(this.record, { steps: [], ...changes });
    const another = JSON.stringify(askOf(next)) !== JSON.stringify(askOf(this.record));
    if (another && !this.bar && !this.results.answer.pending) history.pushState(null, "");
    if (this.results.answer.error) this.results.answer.want(null);
    complain(null);
    this.painting = false;
    this.replace(next);
  }

  /** As `ask`, for a question that was not typed. It settles when that is answered, refused or overtaken. */
  open(changes) {
    this.opener?.reject(new DOMException("Another was opened.", "AbortError"));
    writeForm({ ...this.record, ...changes }, true);
    return new Promise((resolve, reject) => {
      this.opener = { resolve, reject };
      this.ask(changes);
    });
  }

  /** An upload has no suggestions. It keeps a question that the visitor typed, but not an example's. */
  choose({ video, questions }, checkpoint = this.record.checkpoint) {
    const typed = readForm();
    const own = typed.question.trim() && !this.about?.questions.some((each) => each.text === typed.question);
    const asked = questions.length
      ? suggested(questions[0])
      : own
        ? typed
        : suggested({ text: "what is in the video?" });
    return this.open({ ...asked, video, checkpoint, span: null, ...(isSaved({ video }) && { look: FIRST_LOOK }) });
  }

  get about() {
    const listed = videosFor(this.record.checkpoint).find((each) => each.video === this.record.video);
    return this.results.shownFor(this.record)?.generated ?? listed;
  }

  get progress() {
    const { progress } = this.results;
    return progress?.checkpoint === this.record.checkpoint ? progress : null;
  }

  controls() {
    const { checkpoint, video } = this.record;
    return new Controls(this.results, {
      record: () => this.record,
      change: (changes) => this.change(changes),
      paint: (on) => {
        this.painting = on;
        this.draw();
      },
      painting: this.painting,
      about: this.about,
      others: videosFor(checkpoint).filter((each) => each.video !== video && !isSaved(each)),
    });
  }

  /** Takes in the answer to the record, or its refusal. */
  settle() {
    const { answer } = this.results;
    const { error } = answer;
    if (error) {
      const { opener } = this;
      this.opener = null;
      if (opener) opener.reject(error);
      else complain(error);
      const back = this.earlier.pop();
      if (back) this.record = back;
      if (back) this.results.follow(back);
    }
    const reply = answer.for(askOf(this.record));
    if (!reply) return;
    this.earlier = [];
    this.opener?.resolve();
    this.opener = null;
    // A saved explanation opens as it was being looked at.
    const { look } = reply.why;
    if (look && this.record.look.word === null)
      this.record = { ...this.record, look: { ...look, word: look.word ?? reply.word ?? 0 } };
    writeForm(isSaved(this.record) ? { ...reply.why, span: null } : this.record);
  }

  draw() {
    clearTimeout(this.due);
    this.due = 0;
    this.results.follow(this.record);
    this.settle();
    const { record, results } = this;
    const reply = results.shownFor(record);
    const glance = reply ? null : results.glance.for(askOf(record));
    const live = !isSaved(record);
    const why =
      reply && live ? { ...reply.why, attribution: results.testsFor(reply.ask, record.answer) } : (reply?.why ?? null);
    const testing =
      (results.tests.error ?? results.gradients.error)?.message ?? `Testing “${record.answer ?? why?.answer}”…`;
    this.view.set({
      why,
      coming: glance?.clips ?? [],
      question: record.question,
      pictures: reply?.pictures ?? glance?.pictures.map((jpeg) => `data:image/jpeg;base64,${jpeg}`) ?? [],
      source: live && why?.duration !== 0 ? results.playedFor(record) : null,
      word: reply?.word ?? null,
      look: record.look,
      answer: record.answer,
      untested: live ? testing : "This explanation was saved without these tests.",
      progress: results.tests.pending ? this.progress : null,
      withoutGlobal: reply && (reply.why.without_global ?? results.withoutGlobal.for(reply.ask)),
      adjustment: reply && (reply.why.adjustment ?? results.average.for({ ask: reply.ask, ...record.average })),
      controls: this.controls(),
    });
    this.drawAround();
  }

  /** The last answer stays as it is, so that the next one never waits for a drawing of it. */
  drawWaiting() {
    this.due = 0;
    this.view.showControls(this.controls());
    this.drawAround();
  }

  /** All that is outside the instrument: the bar that asks, the signs of work, and the address. */
  drawAround() {
    const { record, results, about, progress } = this;
    const { why, controls } = this.view.state;
    const reply = results.shownFor(record);
    patch(byId("ticker"), controls.ticker(why));
    patch(byId("credit"), reply && about?.credit);
    showChoices(record, {
      about,
      videos: videosFor(record.checkpoint),
      duration: why?.duration,
      choose: (each) => this.choose(each),
      suggest: (each) => this.open({ ...suggested(each), ...this.spanKept() }),
    });
    byId("views").ariaBusy = String(results.answer.pending);
    byId("views").classList.toggle("stale", results.answer.pending);
    byId("views").dataset.settled = String(!results.pending);
    showWait(results.answer.pending && (progress ? progressBar(progress) : this.waitingFor()));
    const inCase = reply && this.bar?.follow(reply.ask);
    const address = api.pageAddress({
      ...queryOf(record),
      from: inCase ? JSON.stringify(this.from) : null,
      case: inCase || null,
    });
    if (address !== location.pathname + location.search && (reply || !this.bar))
      history.replaceState(null, "", address);
  }

  /** A peak was found for one question, so another question searches again. */
  spanKept(span = this.record.span) {
    const peaks = this.results.shownFor(this.record)?.why.search?.peaks ?? [];
    return { span: peaks.some(({ start, end }) => start === span?.[0] && end === span?.[1]) ? null : span };
  }

  waitingFor() {
    if (this.results.shownFor(this.record)) return "Asking…";
    if (this.results.glance.for(askOf(this.record))) return "Reading the scene…";
    const first = !this.results.answer.last && performance.now() > FIRST_USE_MS;
    return `Watching the video…${first ? " The first use downloads 3.8 GB of backbones; the terminal shows how far it is." : ""}`;
  }

  typed() {
    const typed = readForm(this.view.why?.duration);
    return typed.question === this.record.question ? typed : { ...typed, ...this.spanKept(typed.span) };
  }

  async share(form) {
    this.draw();
    const { answer, average, look } = this.record;
    if (form !== "link")
      return during("Preparing the file…", api.save(form, { ask: askOf(this.record), answer, average, look }));
    if (await copyLink()) announce("Link copied");
  }
}

const page = new Page();
addEventListener("popstate", () => page.followAddress());
setTimeout(() => page.results.answer.pending && page.draw(), FIRST_USE_MS);

// A pause in typing gets the answer ready, so that asking only has to draw it. In a class the
// cores are better spent on others' questions.
const prepared = new Wanted(
  async (ask, signal) => {
    await pause(TYPING_PAUSE_MS);
    return api.explain(ask, signal);
  },
  () => {},
);
byId("question").oninput = () =>
  prepared.want(!data.shared && !isSaved(page.record) && askOf({ ...page.record, ...page.typed(), steps: [] }));
byId("ask").onsubmit = (event) => {
  event.preventDefault();
  byId("settings").open = false;
  if (isSaved(page.record))
    return complain(new Error("This is a saved explanation; choose a video to ask another question."));
  const typed = page.typed();
  page.ask(typed);
  if (!typed.span) byId("start").value = byId("end").value = "";
};
byId("checkpoint").onchange = ({ target: { value } }) =>
  isGenerated(value) === isGenerated(page.record.checkpoint)
    ? page.ask({ checkpoint: value })
    : page.choose(videosFor(value)[0], value);
byId("share").onclick = ({ target }) => target.dataset.form && page.share(target.dataset.form);
acceptVideos((upload) => {
  data.uploads.push(upload);
  page.choose(upload);
});
page.start();
