// One page of the cases that the filters leave.
import { byId, fill, h, percent } from "dom";
import { caseAddress, caseVideo, causeText, cautionBadges, rangeText } from "pages/case";
import { address } from "pages/server";

const COLUMNS = { video: "video", question: "question", answer: "answer", prediction: "prediction", confidence: "sure", no_video_prediction: "no video" };
const judged = ({ prediction, correct, cautions }) =>
  h("td", h("span", { class: { good: correct, bad: !correct } }, correct ? "✓\u00a0" : "✗\u00a0", prediction), h("div.row", cautionBadges(cautions)));

function otherCell(other) {
  if (!other) return h("td.small.soft", "not asked");
  return other.trained_on ? h("td.small.soft", "trained on this video") : judged(other);
}

function row(view, each) {
  const href = caseAddress(view, each.case);
  const thumbnail = address("/api/thumbnail", { video: `${caseVideo(view, each.case)}/range`, checkpoint: view.checkpoint });
  return h("tr.clickable", { onclick: ({ target }) => void (target.closest("a") || location.assign(href)) },
    h("td", h("img", { src: thumbnail, alt: each.video, title: each.video, loading: "lazy" }), each.span && h("span.small.soft", rangeText(each))),
    h("td", h("a", { href }, each.question),
      h("div.row", each.cause && h("span.badge.soft", causeText(each.cause)), each.tags.map((tag) => h("span.badge", tag))),
      each.notes.map(({ text }) => h("div.note.small.soft", text))),
    h("td", each.answer, each.answers.length > 1 && h("div.small.soft", `or ${each.answers.slice(1).join(", ")}`)),
    judged(each),
    h("td", percent(each.confidence)),
    h("td.soft", each.no_video_prediction),
    view.against && otherCell(each.other));
}

export function showCases(view, { cases, count, page, pages }, change) {
  const header = ([sort, label]) => {
    const current = view.sort === sort;
    return h("th", { "aria-sort": current ? (view.descending ? "descending" : "ascending") : null },
      h("button.plain", { key: sort, onclick: () => change({ sort, descending: current && !view.descending, page: 0 }) }, label, current && (view.descending ? " ↓" : " ↑")));
  };
  fill(byId("cases"), count
    ? h("table.ruled", h("thead", h("tr", Object.entries(COLUMNS).map(header), view.against && h("th", view.against))), h("tbody", cases.map((each) => row(view, each))))
    : h("p.soft", "No case matches."));
  byId("cases").scrollTop = 0;

  const without = (name) => Object.fromEntries(Object.entries(view.filters).filter(([each]) => each !== name));
  fill(byId("filters"), h("b", { id: "count" }, `${count.toLocaleString("en")} case${count === 1 ? "" : "s"}`),
    Object.entries(view.filters).map(([name, value]) =>
      h("button.chip", { "aria-pressed": true, title: "Remove this filter", onclick: () => change({ filters: without(name), page: 0 }) },
        `${name}: ${name === "confidence" ? `${10 * value} to ${10 * value + 10}%` : value} ×`)));
  const turn = (label, to) => h("button", { key: label, disabled: to < 0 || to >= pages, onclick: () => change({ page: to }) }, label);
  fill(byId("pager"), h("span.small.soft", `Page ${page + 1} of ${pages}. A click opens the case${view.against ? " in both models" : ""}.`),
    h("span.row.push", turn("Previous page", page - 1), turn("Next page", page + 1)));
}
