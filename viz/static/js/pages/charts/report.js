// Draws the charts of a report or an audit. A click on one filters the table under it.
import { Plot } from "pages/charts/plot";

/** @param {Element} section */
function enliven(section) {
  const source = section.querySelector("figure script");
  const notice = /** @type {HTMLElement | null} */ (section.querySelector(".filtered"));
  if (!source || !notice) return;
  const chart = JSON.parse(source.textContent ?? "");
  const rows = [...section.querySelectorAll("tr")].filter((row) => "row" in row.dataset);
  /** @type {string | null} */
  let chosen = null;
  const plot = new Plot(({ row }) => rows.length && filter(row === chosen ? null : row));

  /** @param {string | null} name */
  const filter = (name) => {
    chosen = name;
    for (const row of rows) row.hidden = name !== null && row.dataset.row !== name;
    notice.hidden = name === null;
    notice.firstElementChild?.replaceChildren(`Showing only “${name}”.`);
    plot.show(chart, ({ row }) => name !== null && row === name);
  };
  notice.querySelector("button")?.addEventListener("click", () => filter(null));
  source.after(plot.node);
  filter(null);
}

document.querySelectorAll(".finding").forEach(enliven);
