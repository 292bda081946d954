// Reads the files in which `cmqr site` stored the app's replies. viz/site/packs.py has their form.
import { address } from "pages/server";

/** @type {Map<string, Promise<{firsts: Record<string, any>, replies: Map<string, any>}>>} */
const packs = new Map();

/** Requests that the app would take for the same have the same key. */
export const keyOf = (path, body) => JSON.stringify([path, plain(body)]);

function plain(value, name = "") {
  if (Array.isArray(value)) return name === "drop_clips" ? [...value].sort() : value;
  if (value === null || typeof value !== "object") return value;
  return Object.keys(value)
    .sort()
    .map((key) => [key, plain(value[key], key)])
    .filter(([key, each]) => key !== "have" && each != null && each.length !== 0);
}

async function read(file) {
  const unreachable = () => {
    throw new DOMException("This site cannot be reached; are you offline?", "Unreachable");
  };
  const response = await fetch(address(`/${file}`)).catch(unreachable);
  if (!response.ok) throw new Error("This site has changed since the page was opened; reload it.");
  const packed = await response.blob().catch(unreachable);
  const text = packed.stream().pipeThrough(new DecompressionStream("gzip"));
  const { firsts, requests, replies } = await new Response(text).json();
  return { firsts, replies: new Map(requests.map(([path, body, number]) => [keyOf(path, body), replies[number]])) };
}

/** Each is fetched once, unless that fails. */
export function packAt(file) {
  const pack = packs.get(file) ?? read(file);
  packs.set(file, pack);
  pack.catch(() => packs.delete(file));
  return pack;
}

const times = (value, factor) => (Array.isArray(value) ? value.map((each) => times(each, factor)) : value * factor);

/** The value that has this `difference` from `first`. */
export function restored(difference, first) {
  if (difference?.["*"]) {
    const [rows, kept] = difference["*"];
    return first.map((row, i) => row.map((part, j) => times(part, rows[i] * kept[j])));
  }
  if (!difference?.["~"]) return difference;
  const value = Array.isArray(first) ? [...first] : { ...first };
  for (const [key, each] of Object.entries(difference["~"])) value[key] = restored(each, first[key]);
  return value;
}
