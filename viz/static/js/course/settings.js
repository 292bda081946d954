// A lesson's settings, as viz/course declares them. They live in the page's address.
import { data } from "dom";
import { complain } from "pages/server";

/** @typedef {{name: string, label: string, default: any, values: any[], coarse: any[], sent: boolean}} Setting */
/** @typedef {Record<string, any>} Settings */

/** @type {Setting[]} */
const declared = data.lesson.settings;
/** @type {Record<string, Setting>} */
const byName = Object.fromEntries(declared.map((each) => [each.name, each]));
const TOLERANCE = 1e-9;

/** @type {Settings} */
export const DEFAULTS = Object.fromEntries(declared.map((each) => [each.name, each.default]));

export const labelOf = (name) => byName[name].label;

/** A static site has results only for the coarse values. */
export const valuesOf = (name) => (data.site && byName[name].coarse.length ? byName[name].coarse : byName[name].values);

/** @returns {Settings} */
export const sent = (settings) =>
  Object.fromEntries(declared.filter((each) => each.sent).map(({ name }) => [name, settings[name]]));

export const sameResult = (one, other) => JSON.stringify(sent(one)) === JSON.stringify(sent(other));

const changed = (settings) => Object.entries(settings).filter(([name, value]) => value !== DEFAULTS[name]);

export const queryOf = (settings) => String(new URLSearchParams(changed(settings)));

export const inWords = (settings) =>
  changed(sent(settings))
    .map(([name, value]) => `${labelOf(name)}: ${value}`)
    .join("; ") || "The starting settings";

/**
 * Lowers whatever would take a total past 1, and names what it lowered.
 * @returns {{settings: Settings, lowered: string[]}}
 */
export function withinTotals(wanted) {
  const settings = { ...wanted };
  for (const names of data.lesson.totals) {
    let room = 1 + TOLERANCE;
    for (const name of names) {
      settings[name] = valuesOf(name).findLast((value) => value <= Math.min(wanted[name], room));
      room -= settings[name];
    }
  }
  return { settings, lowered: Object.keys(settings).filter((name) => settings[name] !== wanted[name]) };
}

/** @returns {Settings} */
export function readAddress() {
  const settings = { ...DEFAULTS };
  for (const [name, text] of new URLSearchParams(location.search)) {
    if (!Object.hasOwn(byName, name)) continue;
    const value = valuesOf(name).find((each) => String(each) === text || each === Number.parseFloat(text));
    if (value === undefined)
      complain(new Error(`This link's value for “${labelOf(name)}” is not offered, and was left out.`));
    else settings[name] = value;
  }
  return settings;
}

let retry;

export function writeAddress(settings) {
  const address = new URL(location.href);
  address.search = queryOf(settings);
  clearTimeout(retry);
  try {
    history.replaceState(null, "", address);
  } catch {
    // Safari allows 100 changes in 10 seconds, which a slider can pass.
    retry = setTimeout(writeAddress, 1000, settings);
  }
}
