// The student's work as one HTML file, which opens anywhere and runs nothing.
import { resultLink } from "course/exercises";
import { notebook, resultsOf, VERSION } from "course/notebook";
import { data, h } from "dom";
import { saveFile } from "pages/sharing";

const STYLE = `body { max-width: 46em; margin: 2em auto; padding: 0 1em; font: 16px/1.5 Georgia, serif; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ccc; } h3 { margin-bottom: 0; font-size: 1em; }
blockquote { margin: 0; padding: .4em .8em; background: #f3f3f0; white-space: pre-wrap; overflow-wrap: anywhere; }`;

const when = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** @param {import("course/notebook").Prediction | undefined} prediction */
export function predictionSentence(prediction) {
  if (!prediction) return "No prediction yet.";
  const { choice, at, right, reason } = prediction;
  const outcome = right === choice ? "That was right." : `The outcome was “${right}”.`;
  return `Predicted “${choice}” on ${when(at)}. ${right ? `${outcome} ${reason}` : "Its outcome was not seen."}`;
}

/** @param {import("course/exercises").Part} part */
function section({ name, title, question, exercises }) {
  const { lessons, answers } = notebook();
  const page = lessons[name] ?? {};
  const result = (each) =>
    h("li", h("a", { href: new URL(resultLink(name, each), location.href) }, each.settings), ". ", each.summary);
  return [
    h("h2", title),
    h("h3", "Prediction"),
    h("p", page.prediction?.question ?? question),
    h("blockquote", predictionSentence(page.prediction)),
    h("h3", page.kept?.length || !page.latest ? "Results" : "The last result on the screen"),
    page.latest ? h("ul", resultsOf(page).map(result)) : h("p", "None yet."),
    exercises.map(({ label, text }) => [
      h("p", h("b", `${label}. `), text),
      h("blockquote", answers[label]?.trim() || "Not answered."),
    ]),
  ];
}

function download() {
  const student = notebook().student.trim();
  const title = `cmqr homework${student && `: ${student}`}`;
  const file = h(
    "html",
    { lang: "en" },
    h(
      "head",
      h("meta", { charset: "utf-8" }),
      h("meta", { name: "viewport", content: "width=device-width" }),
      h("meta", { name: "cmqr-hand-in", content: VERSION }),
      h("title", title),
      h("style", STYLE),
    ),
    h("body", h("h1", title), h("p", `Downloaded on ${when(Date.now())}.`), data.sheet.map(section)),
  );
  const name = ["cmqr-homework", ...(student.slice(0, 60).match(/[\p{L}\p{N}]+/gu) ?? [])].join("-");
  saveFile(new Blob([`<!doctype html>\n${file.outerHTML}`], { type: "text/html" }), `${name}.html`);
}

export const downloadButton = () => h("button", { key: "download", onclick: download }, "Download my work");
