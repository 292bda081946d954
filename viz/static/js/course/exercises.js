// A lesson's part of the homework: the results that were kept, and the exercises with their answers.
import { isKept, notebook, pageOf, write, writePage } from "course/notebook";
import { h } from "dom";
import { address } from "pages/server";

/** @typedef {{name: string, title: string, question: string, exercises: {label: string, text: string}[]}} Part */

export const resultLink = (lesson, { query }) =>
  address(`/learn/${lesson}`, Object.fromEntries(new URLSearchParams(query)));

export const unkeptWarning = () =>
  !isKept() &&
  h(
    "p.notice",
    "This browser does not let the page keep your work. Open the page in a tab of its own, or download the file before you leave each lesson.",
  );

export function keptView(lesson) {
  const { kept = [] } = pageOf(lesson);
  const remove = (result) => writePage(lesson, { kept: kept.filter((each) => each !== result) });
  const item = (result) =>
    h(
      "li",
      h("span", h("a", { href: resultLink(lesson, result) }, result.settings), ". ", result.summary),
      h(
        "button.small",
        { "aria-label": `Remove the result for ${result.settings}`, onclick: () => remove(result) },
        "Remove",
      ),
    );
  return h("ul.kept", kept.map(item));
}

/** @param {Part} part */
export function exercisesView({ exercises }) {
  const { answers } = notebook();
  const exercise = ({ label, text }) => {
    const oninput = ({ target }) => write((each) => Object.assign(each.answers, { [label]: target.value }));
    return h(
      "label.exercise",
      { key: label },
      h("span", h("b", `${label}. `), text),
      h("textarea", { rows: 2, "data-answer": answers[label] ?? "", oninput }),
    );
  };
  return h("div.exercises", exercises.map(exercise));
}

/** A text area takes no value from its attributes, and one that is typed in must be left alone. */
export function fillAnswers(root) {
  for (const area of root.querySelectorAll("textarea")) {
    if (area.value !== area.dataset.answer) area.value = area.dataset.answer;
  }
}
