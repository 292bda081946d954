// The answer, its rivals and its cautions; under an intervention, the answer before it too.
import { h, percent } from "dom";
import { stageNumber } from "views/stages";
import { LEVELS } from "views/trust";
import { tinted } from "widgets";

/** @import { Explanation } from "api-types" */
/** @import { Shown, View } from "views/explanation" */

/**
 * An explanation of the first format was saved before there were cautions, and claims nothing.
 * @param {Explanation} why
 */
function cautionsView({ cautions, format }) {
  if (!cautions.length) return format > 1 && h("p.stands", { id: "cautions" }, "The model stands by this answer.");
  return h(
    "ul.cautions",
    { id: "cautions" },
    cautions.map(({ sentence }) => h("li", h("b", "Caution."), " ", sentence)),
  );
}

/** @param {Shown} view */
function candidates({ why, controls, tested }) {
  return h(
    "div.candidates",
    { role: "group", "aria-label": "The best answers" },
    why.answers.map(({ text, probability }) => {
      const before = why.change?.before.find((each) => each.text === text);
      const parts = [
        h("span", text),
        h(
          "span.bar",
          h("i", { style: { width: percent(probability, 1) } }),
          before && h("u", { style: { left: percent(before.probability, 1) } }),
        ),
        h("span", percent(probability)),
      ];
      if (!controls?.editable)
        return h("div.candidate", { key: text, title: text, class: { tested: text === tested } }, parts);
      return h(
        "button.plain.candidate",
        {
          key: `test ${text}`,
          title: `Test “${text}”`,
          "aria-pressed": text === tested,
          onclick: () => controls.test(text),
        },
        parts,
      );
    }),
  );
}

/** The type is sized so that the longest word fits on a line, and the whole on a few. */
const lettersOf = (text) => Math.max(text.length / 3, ...text.split(/\s+/).map((word) => word.length));

/** @param {Explanation} why */
export const beforeAndAfter = ({ change, answers: [now] }) =>
  change &&
  h(
    "span.moved",
    h("span.soft", `${change.before[0].text} ${percent(change.before[0].probability)} → `),
    h("b", `${now.text} ${percent(now.probability)}`),
  );

/** @param {View} view */
export function answerView(view) {
  const { why, controls } = view;
  const level = why?.attribution?.answer === why?.answer && why?.attribution && LEVELS[why.attribution.trust.level];
  const title = h(
    "button.plain.title",
    { key: "stage answer", "aria-pressed": view.look.stage === "answer", onclick: () => view.open("answer") },
    stageNumber("answer"),
    h("b", "Answer"),
    level && h("span.badge.push", { style: tinted(why.cautions.length ? "grey" : level[0]) }, level[1]),
  );
  if (!why) return [title, h("p.soft", view.question), h("p.coming")];
  const { change } = why;
  return [
    title,
    h(
      "div.outcome",
      h(
        "div.best",
        h("p.asked", why.question),
        h("h2.said", { id: "answer", style: { "--letters": lettersOf(why.answer) } }, why.answer),
      ),
      candidates(/** @type {Shown} */ (view)),
    ),
    h("p.small", { id: "summary", class: { unseen: change } }, why.summary),
    change &&
      h(
        "div.change",
        { id: "change" },
        h("p", h("small", "Before and after"), beforeAndAfter(why)),
        h("p.small", h("code", change.do), " ", change.sentence),
      ),
    cautionsView(why),
    controls?.answer(view),
  ];
}
