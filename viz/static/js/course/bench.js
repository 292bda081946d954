// The live part of a lesson: it keeps the settings, fetches their result, and draws both.
import { DEFAULTS, readAddress, sameResult, sent, withinTotals, writeAddress } from "course/settings";
import { data, h, patch } from "dom";
import { latest, patiently, pause, post } from "pages/server";

const PATH = `learn/${data.lesson.name}`;
const TRAINING_MS = 400;
const IDLE_MS = 3000;

export class Bench extends EventTarget {
  /** @type {import("course/settings").Settings} */
  settings = DEFAULTS;
  /** @type {string[]} The settings that the last change held back. */
  lowered = [];
  /** @type {any} */
  given = data.lesson.given ? null : {};
  /** @type {any} */
  result = null;
  /** Whether `result` is not yet that of `settings`. */
  loading = true;
  /** @type {{stage: string, done: number, total: number} | null} */
  progress = null;
  /** @type {string | null} */
  failure = null;
  /** Whether this page asked for the training, and so starts it again if it stopped while the tab slept. */
  waiting = false;
  #turn = 0;
  #call = latest();

  /**
   * A `quick` lesson keeps its figures, faded, while a slider's next ones come. Any other clears them.
   * @param {{default: (bench: Bench) => any, quick?: boolean}} view
   */
  constructor(root, view) {
    super();
    this.root = root;
    this.view = view;
    this.#adopt(readAddress());
    this.load();
  }

  change(changes) {
    const before = this.settings;
    this.#adopt({ ...before, ...changes });
    if (sameResult(before, this.settings)) return this.draw();
    this.waiting = false;
    this.load();
  }

  train() {
    this.waiting = true;
    this.load(true);
  }

  async cancel() {
    this.waiting = false;
    this.#turn++;
    await post(`${PATH}/cancel`, sent(this.settings)).finally(() => this.load());
  }

  async load(start = false) {
    const turn = ++this.#turn;
    const current = () => turn === this.#turn;
    this.#show({ loading: true, progress: null, failure: null, result: this.view.quick ? this.result : null });
    try {
      await this.#follow(current, start);
    } catch (error) {
      if (current() && error.name !== "AbortError")
        this.#show({ loading: false, result: null, failure: error.message });
    }
  }

  draw() {
    const { root } = this;
    // What is below stays in place while the figures are away.
    root.style.minHeight = this.loading && !data.lesson.trains ? `${root.offsetHeight}px` : "";
    root.setAttribute("aria-busy", this.loading);
    patch(root, this.given ? this.view.default(this) : this.absent());
  }

  /** What stands in for a result that is not there. */
  absent() {
    if (!this.failure) return h("p.absent.soft", { role: "status" }, "Working it out…");
    return h(
      "p.absent.row",
      { role: "alert" },
      h("span.bad", this.failure),
      h("button", { onclick: () => this.load() }, "Try again"),
    );
  }

  #adopt(wanted) {
    Object.assign(this, withinTotals(wanted));
    writeAddress(this.settings);
  }

  #show(changes) {
    Object.assign(this, changes);
    this.draw();
    this.dispatchEvent(new Event("shown"));
  }

  /** A training is asked after until it ends, and so is one that a classmate may yet start. */
  async #follow(current, start) {
    const body = sent(this.settings);
    const ask = (path, values, call = post) =>
      patiently(
        () => (current() ? call(path, values) : Promise.reject(new DOMException("", "AbortError"))),
        () => this.result && this.#show({ result: null }),
      );
    this.given ??= await ask(`${PATH}/given`, {});
    for (let starting = start; ;) {
      // A static site has every result, and nothing to start.
      if (starting && !data.site) await ask(`${PATH}/train`, body);
      const { result, progress = null, failure = null } = await ask(PATH, body, this.#call);
      if (!current()) return;
      if (result || failure) this.waiting = false;
      this.#show({ loading: false, result, progress, failure });
      if (result) return;
      await pause(progress || this.waiting ? TRAINING_MS : IDLE_MS);
      starting = this.waiting && !progress;
    }
  }
}
