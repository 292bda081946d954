// One line that says what the page is waiting for, or what it has just done.
import { byId, patch } from "dom";
import { pause } from "pages/server";

const NOTICE_MS = 2500;
/** @type {Set<{sentence: string, done: boolean}>} */
const tasks = new Set();
let waitingFor = null;

function draw() {
  const task = [...tasks].at(-1);
  byId("status").classList.toggle("done", Boolean(task?.done));
  patch(byId("status"), task?.sentence ?? waitingFor);
}

export function showWait(what) {
  waitingFor = what;
  draw();
}

export async function during(sentence, work, done = false) {
  const task = { sentence, done };
  tasks.add(task);
  draw();
  try {
    return await work;
  } finally {
    tasks.delete(task);
    draw();
  }
}

export const announce = (sentence) => during(sentence, pause(NOTICE_MS), true);
