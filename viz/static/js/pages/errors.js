// The Errors page's state is one `view`, which the address bar holds too.
import { byId, data, fill, h } from "dom";
import { showCases } from "pages/errors/cases";
import { comparison, headline } from "pages/errors/headline";
import { panels } from "pages/errors/panels";
import { address, download, follow, fromAddress, latest, post } from "pages/server";
import { options, progressBar } from "widgets";

const [summarising, listing, evaluating, diagnosing] = [latest(), latest(), latest(), latest()];
const fresh = ({ name, checkpoints }) => ({
  dataset: name,
  checkpoint: checkpoints[0],
  against: null,
  scoring: null,
  filters: {},
  search: "",
  page: 0,
});
const named = (name) => data.datasets.find((each) => each.name === name);
const linked = fromAddress("view");
let view = named(linked?.dataset) ? { ...fresh(named(linked.dataset)), ...linked } : fresh(data.datasets[0]);
let summary;
/** Counts the views that were opened, so that an earlier one's work can tell that it is over. */
let opening = 0;

const sorted = (filters) => JSON.stringify(Object.entries(filters).sort());
const isPicked = (filters) => !view.search && sorted(filters) === sorted(view.filters);
const page = {
  isPicked,
  causesControl: h("div.row"),
  /** A click lists just the cases that its figure counts, and a second click lists all again. */
  pick(filters) {
    if (innerWidth < 980) byId("filters").scrollIntoView();
    byId("search").value = "";
    return browse({ filters: isPicked(filters) ? {} : filters, search: "", page: 0 });
  },
  showSlices(dimension, rows) {
    Object.assign(page, { dimension, rows });
    fill(byId("panels"), panels(summary, page));
  },
};

async function browse(changes) {
  view = { ...view, ...changes };
  history.replaceState(null, "", address("/errors", { view: JSON.stringify(view) }));
  byId("outcome").value = view.filters.outcome ?? "";
  fill(byId("comparison"), comparison(summary, page));
  fill(byId("panels"), panels(summary, page));
  showCases(view, await listing("errors/cases", view), summary, browse);
}

/** Runs a long job with its progress in `root`. If it does not finish, `root` offers to start it. */
async function work(kind, checkpoint, root, call, offer, start = true) {
  const [path, job, round] = [
    `errors/work/${kind}`,
    { dataset: view.dataset, checkpoint, scoring: view.scoring },
    opening,
  ];
  const bar = h("span");
  const running = h(
    "div.row",
    h("b", checkpoint),
    bar,
    h("button", { onclick: () => post(path, { ...job, action: "cancel" }) }, "Cancel"),
  );
  const ask = (first) => (round === opening ? call(path, { ...job, action: first && start ? "start" : "poll" }) : {});
  const show = (progress) => {
    fill(bar, progressBar(progress));
    if (!running.isConnected) fill(root, running);
    root.hidden = false;
  };
  let ready = false;
  try {
    ({ ready } = await follow(ask, show));
  } finally {
    if (round === opening && !ready) fill(root, offer);
    if (round === opening) root.hidden = ready;
  }
  return ready && round === opening;
}

async function refresh() {
  summary = await summarising("errors/summary", view);
  byId("scoring").value = summary.scoring;
  fill(byId("headline"), headline(summary));
  byId("results").hidden = false;
  await browse({});
}

async function findCauses(start) {
  const offer = h("button", { onclick: () => findCauses(true) }, "Test every error for its cause");
  if (await work("causes", view.checkpoint, page.causesControl, diagnosing, offer, start)) await refresh();
}

async function open(changes) {
  view = { ...view, ...changes };
  opening++;
  summarising.stop();
  listing.stop();
  const pairs = named(view.dataset).checkpoints.map((name) => [name, name]);
  fill(
    byId("dataset"),
    options(
      data.datasets.map((each) => [each.name, each.title]),
      view.dataset,
    ),
  );
  fill(byId("checkpoint"), options(pairs, view.checkpoint));
  fill(
    byId("against"),
    options([["", "nothing"], ...pairs.filter(([name]) => name !== view.checkpoint)], view.against),
  );
  byId("search").value = view.search;
  byId("results").hidden = true;
  const again = h(
    "div.row",
    "Not evaluated. Any features that were extracted are kept.",
    h("button.primary", { onclick: () => open({}) }, "Evaluate"),
  );
  for (const checkpoint of [view.checkpoint, view.against].filter(Boolean)) {
    if (!(await work("evaluate", checkpoint, byId("work"), evaluating, again))) return;
  }
  await refresh();
  if (!summary.causes && summary.explained) await findCauses(false);
}

byId("dataset").onchange = ({ target }) => {
  Object.assign(page, { dimension: null, rows: null });
  return open(fresh(named(target.value)));
};
byId("checkpoint").onchange = ({ target }) => open({ checkpoint: target.value, against: null, filters: {}, page: 0 });
byId("against").onchange = ({ target }) => open({ against: target.value || null, filters: {}, page: 0 });
byId("scoring").onchange = ({ target }) => open({ scoring: target.value, filters: {}, page: 0 });
byId("search").oninput = ({ target }) => browse({ search: target.value, page: 0 });
byId("outcome").onchange = ({ target: { value } }) => {
  const { outcome, ...others } = view.filters;
  return browse({ filters: value ? { ...others, outcome: value } : others, page: 0 });
};
byId("export").onclick = ({ target }) => {
  const { what, file } = target.dataset;
  if (what) download(`errors/export/${what}`, view, file);
};
// Coming back from a case can show this page from the browser's memory, without its new tags.
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
open({});
