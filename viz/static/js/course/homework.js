// The homework sheet: every lesson's prediction, results and exercises on one page.
import { exercisesView, fillAnswers, keptView, unkeptWarning } from "course/exercises";
import { downloadButton, predictionSentence } from "course/hand-in";
import { erase, notebook, pageOf, showing, write } from "course/notebook";
import { data, h, patch } from "dom";
import { address } from "pages/server";

/** @param {import("course/exercises").Part} part */
const partView = (part) =>
  h(
    "section.stack",
    { key: part.name },
    h("h2", h("a", { href: address(`/learn/${part.name}`) }, part.title)),
    h("p.soft.personal", predictionSentence(pageOf(part.name).prediction)),
    keptView(part.name),
    exercisesView(part),
  );

const startAfresh = () => confirm("Erase every prediction, result and answer that this browser has kept?") && erase();

export const showHomework = (root) =>
  showing(() => {
    const oninput = ({ target }) => write((each) => Object.assign(each, { student: target.value }));
    patch(
      root,
      h(
        "div.row",
        h("label.row", "Your name", h("input", { value: notebook().student, autocomplete: "name", oninput })),
        downloadButton(),
        h("button", { onclick: () => print() }, "Print"),
        h("button.push", { onclick: startAfresh }, "Start afresh"),
      ),
      unkeptWarning(),
      data.sheet.map(partView),
    );
    fillAnswers(root);
  });
