import { h, percent } from "dom";
import { meter, swatch } from "widgets";

const named = (answers) => answers.map((each, i) => [i > 0 && ", ", h("b", each.text), ` ${percent(each.probability)}`]);

/** An explanation of the first format was saved before there were cautions, and claims nothing. */
function cautionsView({ cautions, format }) {
  if (!cautions.length) return format > 1 && h("p.small.stands", { id: "cautions" }, "The model stands by this answer.");
  return h("ul.cautions", { id: "cautions" }, cautions.map(({ sentence }) => h("li", h("b", "Caution."), " ", sentence)));
}

export function answerView({ why }, extra) {
  const rival = (list, name) =>
    list && !why.answers.some((each) => each.text === list[0].text) && ` ${name} prefers “${list[0].text}” (${percent(list[0].probability)}).`;
  return h("div.answer",
    h("div.stack",
      h("p.soft", why.question),
      h("h2.said", { id: "answer", class: { long: why.answer.length > 14 } }, why.answer),
      h("p", { id: "summary" }, why.summary),
      cautionsView(why),
      why.change && h("p.notice.small", h("code", why.change.do), " ", why.change.sentence),
      extra),
    h("div",
      h("table",
        h("thead", h("tr",
          h("th", { style: { width: "19%" } }, "best answers"),
          h("th", swatch("blue", "probability")),
          why.causal && h("th", swatch("orange", "causal scene alone")),
          h("th", swatch("grey", "no video")))),
        h("tbody", why.answers.map((each, i) => h("tr",
          h("th", each.text),
          h("td", meter(each.probability)),
          why.causal && h("td", meter(why.compared[i].causal, "orange")),
          h("td", meter(why.compared[i].no_video, "grey")))))),
      h("p.small.soft", rival(why.causal, "The causal scene alone"), rival(why.no_video, "With no video it")),
      why.reading && h("p.small.soft", { id: "reading" },
        "Reading the scene closely gives ", named(why.reading.answers.slice(0, 3)),
        ". A glance at the whole video gives ", named(why.reading.glance.slice(0, 1)),
        `. The causal branch carries ${percent(why.reading.causal_share)} of the weight.`)));
}
