import { h, percent } from "dom";
import { meter, swatch } from "widgets";

export function answerView({ why }, extra) {
  const rival = (list, name) =>
    list && !why.answers.some((each) => each.text === list[0].text) && ` ${name} prefers “${list[0].text}” (${percent(list[0].probability)}).`;
  return h("div.answer",
    h("div.stack",
      h("p.soft", why.question),
      h("h2.said", { id: "answer", class: { long: why.answer.length > 14 } }, why.answer),
      h("p", { id: "summary" }, why.summary),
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
      h("p.small.soft", rival(why.causal, "The causal scene alone"), rival(why.no_video, "With no video it"))));
}
