// The left column: which video, which question, which choices and which range of time.
import { byId, fill, h } from "dom";
import { address } from "pages/server";

const [question, options, start, end] = ["question", "options", "start", "end"].map(byId);

export function readForm(duration) {
  const ranged = start.value !== "" || end.value !== "";
  return {
    question: question.value,
    options: options.value.split("\n").map((line) => line.trim()).filter(Boolean),
    span: ranged ? [+start.value, end.value === "" ? duration : +end.value] : null,
  };
}

export function writeForm(ask) {
  question.value = ask.question;
  options.value = ask.options.join("\n");
  [start.value, end.value] = ask.span ?? ["", ""];
  if (ask.options.length) byId("choices").open = true;
  if (ask.span) byId("range").open = true;
}

export function showDuration(seconds) {
  end.placeholder = +seconds.toFixed(1);
  byId("range").hidden = !seconds;
  if (seconds > 60) byId("range").open = true;
}

export function showVideos(videos, chosen, choose) {
  const drawn = JSON.stringify(videos.map((each) => each.video));
  const root = byId("thumbnails");
  if (root.dataset.videos !== drawn) {
    root.dataset.videos = drawn;
    fill(root, videos.map((each) => h("button", { title: each.title, key: each.video, onclick: () => choose(each) },
      h("img", { src: address("/api/thumbnail", { video: each.video }), alt: each.title }))));
  }
  for (const button of root.children) button.setAttribute("aria-pressed", button.dataset.key === chosen);
}

export function showSuggestions(about, ask, suggest) {
  fill(byId("credit"), about?.credit);
  fill(byId("suggestions"), (about?.questions ?? []).map((each) =>
    h("button.chip", { type: "button", key: each.text, "aria-pressed": each.text === ask.question, onclick: () => suggest(each) },
      each.text, each.answer && ask.checkpoint === "default" && h("span.bad", " · it gets this wrong"))));
}
