// Everything that the Explain page asks of the app, and every address that it loads or links to.
import { address, download, explain as explained, patiently, post } from "pages/server";

/** @import { Adjustment, Answer, Attribution, Draws, Explanation, Glance, SmallestChange, Viewed } from "api-types" */
/** @typedef {{why: Explanation & Partial<Viewed>, pictures: string[], word: number | null, generated: any}} Reply */

const ask = (path, body, signal) => patiently(() => post(path, body, signal));

/** @returns {Promise<Reply>} */
export const explain = (asked, signal) => explained(asked, (path, body) => ask(path, body, signal));
/** @returns {Promise<Glance>} */
export const glance = (asked, signal) => ask("glance", { ask: asked }, signal);
/** @returns {Promise<Attribution>} */
export const verdict = (body, signal) => ask("verdict", body, signal);
/** @returns {Promise<Attribution>} */
export const attribution = (body, signal) => ask("attribution", body, signal);
/** @returns {Promise<Answer[]>} */
export const withoutGlobal = (asked, signal) => ask("without-global", { ask: asked }, signal);
/** @returns {Promise<Draws>} */
export const draws = (body, signal) => ask("draws", body, signal);
/** @returns {Promise<SmallestChange>} */
export const smallestChange = (asked, signal) => ask("smallest-change", { ask: asked }, signal);
/** @returns {Promise<Adjustment>} */
export const average = (body, signal) => ask("adjust", body, signal);
/** @returns {Promise<string[][]>} */
export const averagedOver = (body, signal) => ask("adjust/choices", body, signal);
export const progress = () => post("progress", {}).catch(() => null);
export const upload = (file, signal) => post(`upload?${new URLSearchParams({ name: file.name })}`, file, signal);
export const save = (form, body) => download(`export/${form}`, body, `explanation.${form}`);

export const videoAddress = (video) => address("/api/play", { video });
/** A browser cannot seek in a video whose server sends only whole files, so a static site's is held in memory. */
export const heldVideo = async (video, signal) =>
  URL.createObjectURL(await (await fetch(videoAddress(video), { signal })).blob());
export const thumbnailAddress = (video) => address("/api/thumbnail", { video });
export const lessonAddress = (name) => address(`/learn/${name}`, {});
export const modelAddress = (checkpoint) => address("/model", { checkpoint });
export const pageAddress = (query) => address("/", query);
