// The end of a lesson: keeping its results, and its exercises.
import { exercisesView, fillAnswers, keptView, unkeptWarning } from "course/exercises";
import { downloadButton } from "course/hand-in";
import { pageOf, showing, writePage } from "course/notebook";
import { inWords, queryOf, sent } from "course/settings";
import { data, h, patch } from "dom";

const { name } = data.lesson;

/** @param {import("course/bench").Bench} bench */
export function showNotes(keeping, root, bench) {
  const onScreen = () => {
    const { settings, result, loading } = bench;
    return result && !loading
      ? { settings: inWords(settings), query: queryOf(sent(settings)), summary: result.summary }
      : null;
  };

  function draw() {
    const [{ kept = [] }, result] = [pageOf(name), onScreen()];
    const known = kept.some((each) => each.query === result?.query);
    const keep = () => result && !known && writePage(name, { kept: [...kept, result] });
    patch(
      keeping,
      h("button", { "aria-disabled": !result || known, onclick: keep }, known ? "Kept ✓" : "Keep this result"),
      keptView(name),
    );
    patch(
      root,
      exercisesView(data.sheet.find((part) => part.name === name)),
      unkeptWarning(),
      h("div.row", downloadButton()),
    );
    fillAnswers(root);
  }

  showing(draw);
  bench.addEventListener("shown", () => {
    const latest = onScreen();
    if (latest) writePage(name, { latest });
    else draw();
  });
}
