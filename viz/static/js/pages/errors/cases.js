// One page of the cases that the filters leave.
import { byId, data, fill, h, percent, toggled } from "dom";
import { caseAddress, caseVideo, causeText, cautionBadges, rangeText } from "pages/case";
import { address, download } from "pages/server";

const COLUMNS = {
  video: "video",
  question: "question",
  answer: "answer",
  prediction: "prediction",
  confidence: "sure",
  no_video_prediction: "no video",
};
const judged = ({ prediction, correct, cautions }) =>
  h(
    "td",
    h("span", { class: { good: correct, bad: !correct } }, correct ? "✓\u00a0" : "✗\u00a0", prediction),
    h("div.row", cautionBadges(cautions)),
  );

function filterText(name, value) {
  if (name === "sure") return `at least ${percent(Math.floor(1000 * value) / 1000, 1)} sure`;
  return `${name}: ${name === "confidence" ? `${10 * value} to ${10 * value + 10}%` : value}`;
}

function otherCell(other) {
  if (!other) return h("td.small.soft", "not asked");
  return other.trained_on ? h("td.small.soft", "trained on this video") : judged(other);
}

/** The cases for a figure. They stay ticked through paging, filtering and a visit to a case. */
const ticked = (view) => JSON.parse(sessionStorage.getItem(`ticked ${view.dataset}`) ?? "[]");

function setTicked(view, keys) {
  sessionStorage.setItem(`ticked ${view.dataset}`, JSON.stringify(keys));
  for (const box of byId("cases").querySelectorAll("input")) {
    box.checked = keys.includes(box.value);
    box.disabled = !box.checked && keys.length >= data.mostTicked;
  }
  const figure = (label, columns) => h("button", { key: label, onclick: () => save(view, columns) }, label);
  byId("ticked").hidden = !keys.length;
  fill(
    byId("ticked"),
    `${keys.length} ticked, of at most ${data.mostTicked}. Make a figure (PDF):`,
    figure("One column", 1),
    figure("Two columns", 2),
    h("button.push", { onclick: () => setTicked(view, []) }, "Untick all"),
    h("span.soft", { id: "drawing", role: "status" }),
  );
}

async function save(view, columns) {
  const status = byId("drawing");
  fill(status, "Explaining each case…");
  await download("errors/figure/pdf", { view, keys: ticked(view), columns }, "cases.pdf").finally(() => fill(status));
}

function row(view, each, columns) {
  const href = caseAddress(view, each.case, each.explained);
  const thumbnail = address("/api/thumbnail", {
    video: `${caseVideo(view, each.case)}/range`,
    checkpoint: each.explained ? view.checkpoint : null,
  });
  return h(
    "tr.clickable",
    { onclick: ({ target }) => void (target.closest("a, .tick") || location.assign(href)) },
    h(
      "td.tick",
      h("input", {
        type: "checkbox",
        value: each.case,
        "aria-label": `Tick for a figure: ${each.question}`,
        onchange: () => setTicked(view, toggled(ticked(view), each.case)),
      }),
    ),
    h(
      "td",
      h("img", {
        src: thumbnail,
        alt: each.video,
        title: each.video,
        loading: "lazy",
        onerror: ({ target }) => target.replaceWith(h("span.small.soft", each.video)),
      }),
      each.span && h("span.small.soft", rangeText(each)),
    ),
    h(
      "td",
      h("a", { href }, each.question),
      h(
        "div.row",
        each.cause && h("span.badge.soft", causeText(each.cause)),
        each.tags.map((tag) => h("span.badge", tag)),
      ),
      each.notes.map(({ text }) => h("div.note.small.soft", text)),
    ),
    h("td", each.answer, each.answers.length > 1 && h("div.small.soft", `or ${each.answers.slice(1).join(", ")}`)),
    judged(each),
    columns.confidence && h("td", each.confidence !== null && percent(each.confidence)),
    columns.no_video_prediction && h("td.soft", each.no_video_prediction),
    view.against && otherCell(each.other),
  );
}

export function showCases(view, { cases, count, page, pages }, summary, change) {
  const has = { confidence: summary.with_confidence, no_video_prediction: summary.with_no_video };
  const named = { ...COLUMNS, ...(view.against && { prediction: view.checkpoint }) };
  const columns = Object.fromEntries(Object.entries(named).filter(([name]) => has[name] !== 0));
  const header = ([sort, label]) => {
    const current = view.sort === sort;
    return h(
      "th",
      { "aria-sort": current ? (view.descending ? "descending" : "ascending") : null },
      h(
        "button.plain",
        { key: sort, onclick: () => change({ sort, descending: current && !view.descending, page: 0 }) },
        label,
        current && (view.descending ? " ↓" : " ↑"),
      ),
    );
  };
  fill(
    byId("cases"),
    count
      ? h(
          "table.ruled",
          h(
            "thead",
            h(
              "tr",
              h("th", h("span.unseen", "figure")),
              Object.entries(columns).map(header),
              view.against && h("th", view.against),
            ),
          ),
          h(
            "tbody",
            cases.map((each) => row(view, each, columns)),
          ),
        )
      : h("p.soft", "No case matches."),
  );
  byId("cases").scrollTop = 0;
  setTicked(view, ticked(view));

  const without = (name) => Object.fromEntries(Object.entries(view.filters).filter(([each]) => each !== name));
  fill(
    byId("filters"),
    h("b", { id: "count" }, `${count.toLocaleString("en")} case${count === 1 ? "" : "s"}`),
    Object.entries(view.filters).map(([name, value]) =>
      h(
        "button.chip",
        {
          "aria-pressed": true,
          title: "Remove this filter",
          onclick: () => change({ filters: without(name), page: 0 }),
        },
        `${filterText(name, value)} ×`,
      ),
    ),
  );
  const turn = (label, to) =>
    h("button", { key: label, disabled: to < 0 || to >= pages, onclick: () => change({ page: to }) }, label);
  fill(
    byId("pager"),
    h(
      "span.small.soft",
      `Page ${page + 1} of ${pages}. A click opens the case${view.against ? " in both models" : ""}.`,
    ),
    h("span.row.push", turn("Previous page", page - 1), turn("Next page", page + 1)),
  );
}
