// What the app has worked out for the record, and what is still to come.
import { data } from "dom";
import * as api from "pages/explain/api";
import { askOf } from "pages/explain/record";
import { Wanted } from "pages/explain/wanted";
import { pause } from "pages/server";

/** @import { PageRecord } from "pages/explain/record" */

const AFTER_PAINT_MS = 40;
const POLL_MS = 1000;

/** The answer is painted before any test of it begins. */
const afterPaint = (fetch, turn) => async (asked, signal) => {
  await pause(turn * AFTER_PAINT_MS);
  return fetch(asked, signal);
};

/** The tally is of the scene that noise is added to, so every draw shares one. */
function tallyOf(ask) {
  const { draw, ...edits } = ask.do;
  return draw && { ask: { ...ask, do: edits }, noise: draw[0], seed: 0 };
}

export const isSaved = ({ video }) => video.startsWith("saved:");

export class Results {
  /** @type {{checkpoint: string, stage: string, done: number, total: number} | null} */
  progress = null;

  /** @param {() => void} arrived */
  constructor(arrived) {
    this.answer = new Wanted(async (ask, signal) => ({ ...(await api.explain(ask, signal)), ask }), arrived);
    this.heldVideo = new Wanted(api.heldVideo, arrived);
    this.glance = new Wanted(api.glance, arrived);
    this.withoutGlobal = new Wanted(
      /** @type {typeof api.withoutGlobal} */ (afterPaint(api.withoutGlobal, 1)),
      arrived,
    );
    this.tally = new Wanted(/** @type {typeof api.draws} */ (afterPaint(api.draws, 1)), arrived);
    this.tests = new Wanted(/** @type {typeof api.verdict} */ (afterPaint(api.verdict, 2)), arrived);
    this.gradients = new Wanted(/** @type {typeof api.attribution} */ (afterPaint(api.attribution, 2)), arrived);
    this.flip = new Wanted(api.smallestChange, arrived);
    this.average = new Wanted(api.average, arrived);
    this.averagedOver = new Wanted(api.averagedOver, arrived);
    setInterval(async () => {
      const progress = this.pending ? await api.progress() : null;
      if (!progress && !this.progress) return;
      this.progress = progress;
      arrived();
    }, POLL_MS);
  }

  get pending() {
    return [this.answer, this.withoutGlobal, this.tally, this.tests, this.gradients, this.flip, this.average].some(
      (each) => each.pending,
    );
  }

  /**
   * Asks for what the record needs, and gives up the rest.
   * @param {PageRecord} record
   */
  follow(record) {
    const ask = askOf(record);
    const [reply, live] = [this.answer.for(ask), !isSaved(record)];
    this.glance.want(live && !this.shownFor(record) && ask);
    this.answer.want(ask);
    this.heldVideo.want(data.site && record.video);
    const why = live ? reply?.why : null;
    this.withoutGlobal.want(why?.lgcam && record.look.stage === "door" && ask.do.global_branch !== false && ask);
    this.tally.want(why && tallyOf(ask));
    this.averagedOver.want(live && record.look.stage === "average" && { checkpoint: record.checkpoint });
    this.average.want(why && record.average && { ask, ...record.average });
    const tested = why && { ask, answer: record.answer };
    this.tests.want(tested);
    const judged = this.tests.for(tested);
    this.gradients.want(judged && !judged.occlusion && tested);
    if (this.flip.key !== JSON.stringify(ask)) this.flip.want(null);
  }

  /**
   * The last answer stays on screen, marked as busy, while another about the same video is on its way.
   * @param {PageRecord} record
   */
  shownFor({ video }) {
    const reply = this.answer.last?.value;
    return reply?.ask.video === video ? reply : null;
  }

  /** @param {PageRecord} record */
  playedFor({ video }) {
    return data.site ? this.heldVideo.for(video) : api.videoAddress(video);
  }

  /** The verdict comes first, and then again with Integrated Gradients. */
  testsFor(ask, answer) {
    return this.gradients.for({ ask, answer }) ?? this.tests.for({ ask, answer });
  }

  tallyFor(ask) {
    return this.tally.for(tallyOf(ask));
  }
}
