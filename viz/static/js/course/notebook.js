// A student's work, kept in this browser.

/**
 * @typedef {{settings: string, query: string, summary: string}} Result
 * @typedef {{question: string, choice: string, at: string, right?: string, reason?: string}} Prediction
 * @typedef {{prediction?: Prediction, latest?: Result, kept?: Result[]}} Page
 * @typedef {{version: number, student: string, lessons: Record<string, Page>, answers: Record<string, string>}} Notebook
 */

const KEY = "cmqr-notebook";
export const VERSION = 1;

/** @returns {Notebook} */
const blank = () => ({ version: VERSION, student: "", lessons: {}, answers: {} });

/** @type {Notebook | null} The work, where the browser refuses to store it, as in another site's frame. */
let unsaved = null;

export const isKept = () => !unsaved;

/** @returns {Notebook} */
export function notebook() {
  try {
    return unsaved ?? { ...blank(), ...JSON.parse(localStorage.getItem(KEY) ?? "{}") };
  } catch {
    return blank();
  }
}

/**
 * Reads it afresh first, so that two tabs lose nothing of each other's.
 * @param {(notebook: Notebook) => void} edit
 */
export function write(edit) {
  const edited = notebook();
  edit(edited);
  try {
    localStorage.setItem(KEY, JSON.stringify(edited));
  } catch {
    unsaved = edited;
  }
  dispatchEvent(new Event("written"));
}

/** @returns {Page} */
export const pageOf = (lesson) => notebook().lessons[lesson] ?? {};

/** @param {Page} changes */
export const writePage = (lesson, changes) =>
  write(({ lessons }) => Object.assign(lessons, { [lesson]: { ...lessons[lesson], ...changes } }));

export const erase = () => write((each) => Object.assign(each, blank()));

/** Calls `draw` now, and whenever this tab or another writes. */
export function showing(draw) {
  for (const event of ["written", "storage", "pageshow"]) addEventListener(event, draw);
  draw();
}

/**
 * Those that were kept, or else the last one that was on the screen.
 * @param {Page} page
 */
export const resultsOf = ({ kept = [], latest }) => (kept.length || !latest ? kept : [latest]);
