// The bar that asks: which model, video, question, choices and range of time.
import { byId, data, h, OPEN_END, patch } from "dom";
import { modelAddress, thumbnailAddress } from "pages/explain/api";
import { isSaved } from "pages/explain/results";
import { options as optionsOf } from "widgets";

const [question, options, start, end] = ["question", "options", "start", "end"].map(byId);
const KINDS = { order: "order", absent: "absent", failure: "it fails" };

export const isGenerated = (checkpoint) => data.checkpoints.find((each) => each.name === checkpoint)?.generated;

export function readForm(duration = OPEN_END) {
  const ranged = start.value !== "" || end.value !== "";
  const lines = options.value
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  const same = (one, other) => one.toLowerCase() === other.toLowerCase();
  return {
    question: question.value,
    options: lines.filter((line, at) => lines.findIndex((each) => same(each, line)) === at),
    span: ranged ? [+start.value, end.value === "" ? duration : +end.value] : null,
  };
}

/** What the visitor has typed and not yet asked is left alone, unless `always`. */
export function writeForm(ask, always = false) {
  const [from, to] = ask.span ?? ["", ""];
  for (const [field, value] of [
    [question, ask.question],
    [options, ask.options.join("\n")],
    [start, `${from}`],
    [end, `${to}`],
  ]) {
    if (!always && field.value !== field.defaultValue && field.value !== value) continue;
    field.defaultValue = value;
    if (field.value !== value) field.value = value;
  }
}

/** @param {import("pages/explain/record").PageRecord} record */
export function showChoices(record, { about, videos, duration, choose, suggest }) {
  const { checkpoint, video, span } = record;
  patch(
    byId("checkpoint"),
    optionsOf(
      data.checkpoints.map(({ name }) => [name, name]),
      checkpoint,
    ),
  );
  byId("checkpoint").value = checkpoint;
  byId("audit").href = modelAddress(checkpoint);
  question.readOnly = options.readOnly = Boolean(isGenerated(checkpoint));
  byId("bring").hidden = Boolean(isGenerated(checkpoint) || data.site);
  byId("range").hidden = duration === 0;
  end.placeholder = duration ? +duration.toFixed(1) : "";
  const set = [record.options.length > 0 && `${record.options.length} choices`, span && "a range"].filter(Boolean);
  patch(byId("more"), set.length ? h("b", set.join(", ")) : "Options");

  const picture = (each) =>
    isSaved(each)
      ? h("i", "JSON")
      : h("img", { key: each.video, src: thumbnailAddress(each.video), alt: "", loading: "lazy" });
  patch(
    byId("chosen"),
    picture(record),
    h("span", h("b", about?.title ?? "This video"), h("small", data.site ? "Change" : "Change or upload")),
  );
  patch(
    byId("thumbnails"),
    videos.map((each) =>
      h(
        "button",
        { key: each.video, "aria-pressed": each.video === video, onclick: () => choose(each) },
        picture(each),
        h("span", each.title),
      ),
    ),
  );
  patch(
    byId("suggestions"),
    (about?.questions ?? []).map((each) => {
      const kind = each.answer ? checkpoint === "default" && "failure" : each.kind;
      return h(
        "button.chip",
        { key: each.text, "aria-pressed": each.text === record.question, onclick: () => suggest(each) },
        each.text,
        kind && h("small", { class: { bad: kind === "failure" } }, ` · ${KINDS[kind]}`),
      );
    }),
  );
}
