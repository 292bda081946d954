// Talks to the app. Whatever goes wrong becomes one sentence on the page.
import { byId, data, fill, h } from "dom";
import { saveFile } from "pages/sharing";
import { progressBar } from "widgets";

const ROOT = new URL(data.root, location.href).pathname;
const POLL_MS = 300;
const SLOW_MS = 1000;
const KEPT_PICTURES = 400;
const pictures = new Map();
const underWay = new Set();
const downloads = new Map();

// A browser may keep a page that was left, with its requests open, and the app would work on.
// Such a page has lost its replies, so on coming back it starts again from its address.
addEventListener("pagehide", () => {
  if (underWay.size) addEventListener("pageshow", () => location.reload());
  for (const request of underWay) request.abort();
});

/** That the app cannot be reached is said only for as long as it is so. */
const listen = () =>
  fetch(address("/files/icon.svg"), { method: "HEAD", cache: "no-store" }).then(
    () => complain(null),
    () => {},
  );
let listening;

export function complain(error) {
  if (error?.name === "AbortError") return;
  const alert = byId("alert");
  alert.hidden = !error;
  clearInterval(listening);
  if (error?.name === "Unreachable") listening = setInterval(listen, SLOW_MS);
  const wayOut = error?.name === "NeedsApp" && h("a.button", { href: address("/app") }, "Get the app");
  fill(alert, error?.message, wayOut, h("button", { onclick: () => complain(null) }, "Dismiss"));
}
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  complain(event.reason);
});

async function send(path, body, signal) {
  signal?.throwIfAborted();
  if (data.site) return new Response(JSON.stringify(await computedAhead(path, body, signal)));
  const json =
    body instanceof Blob ? {} : { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
  const request = new AbortController();
  signal?.addEventListener("abort", () => request.abort());
  underWay.add(request);
  const response = await fetch(address(`/api/${path}`), { method: "POST", body, signal: request.signal, ...json })
    .catch((error) => {
      throw error.name === "AbortError"
        ? error
        : new DOMException("The app cannot be reached; is it still running?", "Unreachable");
    })
    .finally(() => underWay.delete(request));
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? "Something went wrong; the terminal that runs the app says what.");
}

export const post = async (path, body, signal) => (await send(path, body, signal)).json();

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Asks again for as long as the app cannot be reached, which the page says meanwhile. */
export async function patiently(ask, offline = () => {}) {
  for (let first = true; ; first = false) {
    try {
      return await ask();
    } catch (error) {
      if (error.name !== "Unreachable") throw error;
      if (first) complain(error);
      offline();
      await pause(SLOW_MS);
    }
  }
}

async function computedAhead(path, body, signal) {
  const { replyTo } = await import("pages/site/replies");
  return replyTo(path, body).finally(() => signal?.throwIfAborted());
}

/** A `post` that gives up its last request when it makes a new one, so replies never cross. */
export function latest() {
  let controller;
  const stop = () => controller?.abort();
  const call = (path, body) => {
    stop();
    controller = new AbortController();
    return post(path, body, controller.signal);
  };
  return Object.assign(call, { stop });
}

export async function explain(ask, call = post) {
  for (const [name, url] of [...pictures].slice(0, -KEPT_PICTURES)) {
    URL.revokeObjectURL(url);
    pictures.delete(name);
  }
  const known = new Map(pictures);
  const reply = await call("explain", { ask, have: [...known.keys()] });
  for (const [name, jpeg] of Object.entries(reply.fresh)) {
    // A short address lets the browser reuse the decoded picture each time that it is redrawn.
    const bytes = Uint8Array.from(atob(jpeg), (letter) => letter.charCodeAt(0));
    known.set(name, URL.createObjectURL(new Blob([bytes], { type: "image/jpeg" })));
  }
  for (const name of reply.pictures) {
    pictures.delete(name);
    pictures.set(name, known.get(name));
  }
  return { ...reply, pictures: reply.pictures.map((name) => known.get(name)) };
}

/** Asks until nothing is running any more, showing the progress meanwhile. A job that nobody asks after stops. */
export async function follow(ask, show) {
  for (let first = true; ; first = false) {
    const status = await ask(first);
    if (status.ready || !status.progress) return status;
    show(status.progress);
    await pause(POLL_MS);
  }
}

/** Waits for `work`. Meanwhile, a model that is called one input at a time shows its progress in `place()`. */
export async function showingProgress(work, checkpoint, place) {
  let waiting = true;
  const timer = setInterval(async () => {
    const progress = await post("progress", {}).catch(() => null);
    if (waiting && progress?.checkpoint === checkpoint && place()) fill(place(), progressBar(progress));
  }, SLOW_MS);
  return work.finally(() => {
    waiting = false;
    clearInterval(timer);
  });
}

/** Asking again for a file that is being prepared waits for that one. */
export function download(path, body, name) {
  const key = JSON.stringify([path, body]);
  if (!downloads.has(key))
    downloads.set(
      key,
      fetchFile(path, body, name).finally(() => downloads.delete(key)),
    );
  return downloads.get(key);
}

async function fetchFile(path, body, name) {
  saveFile(await (await send(path, body)).blob(), name);
}

/**
 * Where one of the app's paths is for this browser, which may see the app under a prefix.
 * @param {string} path such as "/errors"
 * @param {Record<string, any>} [values] the query; empty values are left out
 */
export function address(path, values = {}) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  const query = given.length ? `?${new URLSearchParams(given)}` : "";
  if (!data.site) return ROOT + path.slice(1) + query;
  if (path in data.site.media) return ROOT + (data.site.media[path][values.video] ?? "files/icon.svg");
  // Each page is a folder, and some servers lose the query when they add its slash.
  return ROOT + path.slice(1).replace(/^[^.]+$/, "$&/") + query;
}

/** A part of the address that holds JSON. A damaged one is left out, and the page says so. */
export function fromAddress(name) {
  try {
    return JSON.parse(new URLSearchParams(location.search).get(name) ?? "null");
  } catch {
    complain(new Error("Part of this link is damaged, and was left out."));
    return null;
  }
}
