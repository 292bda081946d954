// The one record of what is being looked at. The page, its address, Undo and the exports are functions of it.
import { FIRST_LOOK } from "views/maps";
import { STAGES } from "views/stages";

/**
 * @typedef {Record<string, any>} Step One thing that the visitor did: some fields of an intervention.
 *
 * @typedef {object} PageRecord
 * @property {string} checkpoint
 * @property {string} video
 * @property {number[] | null} span Null is the whole video or, in a long one, its best stretch.
 * @property {string} question
 * @property {string[]} options
 * @property {Step[]} steps The intervention, in the order in which it was made.
 * @property {string | null} answer The candidate under test, if not the best.
 * @property {{over: string, keep: number[]} | null} average Which clips are kept, and which videos lend the rest.
 * @property {import("api-types").Look} look
 */

const TOGGLED = ["drop_clips", "mask_words", "blank"];
const CHOICES = { map: ["evidence", "attribution"], stream: ["motion"], stage: Object.keys(STAGES) };

/**
 * A step toggles clips, words and cells, and sets or clears anything else.
 * @param {Step[]} steps
 * @returns {Partial<import("api-types").InterventionRequest>}
 */
export function editsOf(steps) {
  const edits = {};
  for (const [part, value] of steps.flatMap(Object.entries)) {
    const old = edits[part];
    if (TOGGLED.includes(part)) edits[part] = [...without(old ?? [], value), ...without(value, old ?? [])];
    else edits[part] = part === "edit_words" ? { ...old, ...value } : value;
  }
  return Object.fromEntries(
    Object.entries(edits)
      .filter(([, value]) => value !== null && value.length !== 0)
      .sort(),
  );
}

const without = (list, others) => list.filter((item) => !others.some((other) => String(other) === String(item)));

/**
 * A whole intervention, as an older link or the Errors page gives it, in steps that Undo takes one at a time.
 * @returns {Step[]}
 */
export const stepsOf = (edits) =>
  Object.entries(edits).flatMap(([part, value]) => {
    if (TOGGLED.includes(part)) return value.map((item) => ({ [part]: [item] }));
    return part === "edit_words"
      ? Object.entries(value).map(([at, word]) => ({ [part]: { [at]: word } }))
      : [{ [part]: value }];
  });

/**
 * What the model is asked. A case is put as it was evaluated, so no moment is searched for.
 * @param {PageRecord} record
 */
export const askOf = ({ checkpoint, video, span, question, options, steps }) => ({
  checkpoint,
  video,
  span,
  question,
  options,
  do: editsOf(steps),
  find: !video.startsWith("case:"),
});

/**
 * The record after `changes`. What belonged to the old question, or the old answer, goes with it.
 * @param {PageRecord} old
 * @returns {PageRecord}
 */
export function changed(old, changes) {
  const record = { ...old, ...changes };
  const moved = (...parts) => parts.some((part) => JSON.stringify(record[part]) !== JSON.stringify(old[part]));
  const look = { ...record.look };
  if (moved("checkpoint")) Object.assign(look, { layer: null, head: null });
  if (moved("video", "question")) look.word = null;
  const another = moved("checkpoint", "video", "span", "question", "options");
  if (another) Object.assign(look, { clip: null });
  const steps = another ? (changes.steps ?? []) : record.steps;
  return { ...record, look, steps, ...((another || moved("steps")) && { answer: null, average: null }) };
}

/** @param {PageRecord} record */
export function queryOf({ video, question, checkpoint, options, span, steps, answer, average, look }) {
  const json = (value) => (value && value.length !== 0 ? JSON.stringify(value) : null);
  const chosen = Object.entries(look).filter(([name, value]) => value !== FIRST_LOOK[name]);
  return {
    video,
    question,
    checkpoint,
    options: json(options),
    span: json(span),
    do: json(steps),
    answer,
    average: json(average),
    ...Object.fromEntries(chosen),
  };
}

/**
 * What the address leaves out is as in `opening`. It throws if a part is damaged.
 * @param {URLSearchParams} query
 * @param {PageRecord} opening
 * @returns {PageRecord}
 */
export function recordOf(query, opening) {
  const json = (name) => JSON.parse(query.get(name) ?? "null");
  const look = { ...FIRST_LOOK };
  for (const [name, value] of query) {
    if (CHOICES[name]?.includes?.(value)) look[name] = value;
    else if (FIRST_LOOK[name] === null && /^\d{1,4}$/.test(value)) look[name] = +value;
  }
  const [given, average] = [json("do") ?? [], json("average")];
  const steps = Array.isArray(given) ? given : stepsOf(given);
  editsOf(steps);
  return {
    checkpoint: query.get("checkpoint") ?? opening.checkpoint,
    video: query.get("video") ?? opening.video,
    span: json("span")?.map(Number) ?? null,
    question: query.get("question") ?? opening.question,
    options: query.has("question") ? (json("options")?.map(String) ?? []) : opening.options,
    steps,
    answer: query.get("answer"),
    average: average && { over: String(average.over), keep: average.keep.map(Number) },
    look,
  };
}
