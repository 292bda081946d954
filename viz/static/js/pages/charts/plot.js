// Draws a chart that viz/figures/charts defined. It imports nothing, as reports carry it inside them.

/**
 * @typedef {{row: string | null, filters: Record<string, string> | null}} Pick
 * @typedef {{x: number[], customdata?: Pick[]}} Trace
 * @typedef {{title: string, reading: string, data: Trace[], layout: any, steps: string[]}} Chart
 */

// The toolbar would offer to send the chart to Plotly's own site.
const CONFIG = { displayModeBar: false, typesetMath: false };
const scope = /** @type {{Plotly?: any}} */ (globalThis);
/** @type {Promise<any> | null} */
let loading = null;

/** Plotly is megabytes, so it is fetched only when there is a chart to draw. */
function plotly() {
  if (scope.Plotly) return Promise.resolve(scope.Plotly);
  loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL("../../../plotly.min.js", import.meta.url).href;
    script.onload = () => resolve(scope.Plotly);
    script.onerror = () => {
      loading = null;
      reject(new Error("The charts could not be loaded; is the app still running?"));
    };
    document.head.append(script);
  });
  return loading;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | Function>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export class Plot {
  #area = element("div", { className: "plot", role: "img" });
  #slider = element("input", { type: "range", min: "0" });
  #sentence = element("output", {});
  #steps = element("div", { className: "steps" }, element("label", {}, "Share answered", this.#slider), this.#sentence);
  /** @type {Chart | null} */
  #chart = null;
  /** @type {(pick: Pick) => boolean} */
  #isPicked = () => false;
  #drawn = "";
  #choose;
  node = element("div", {}, this.#area, this.#steps);

  /**
   * @param {(pick: Pick) => unknown} choose called with the point that was clicked
   * @param {string} [action] names a button that chooses the slider's point
   */
  constructor(choose, action) {
    this.#choose = choose;
    this.#slider.oninput = () => this.#draw();
    if (action) {
      const onclick = () => {
        const pick = this.#chart?.data[0].customdata?.[this.#slider.valueAsNumber];
        if (pick) choose(pick);
      };
      this.#steps.append(element("button", { className: "chip", onclick }, action));
    }
    new ResizeObserver(() => this.#draw()).observe(this.#area);
  }

  /**
   * @param {Chart} chart
   * @param {(pick: Pick) => boolean} isPicked while any point is, the others fade
   */
  show(chart, isPicked) {
    if (chart !== this.#chart) {
      const picked = chart.data[0].customdata?.findIndex(isPicked) ?? -1;
      this.#slider.max = String(Math.max(chart.steps.length - 1, 0));
      this.#slider.valueAsNumber = picked < 0 ? Math.floor((chart.steps.length - 1) / 2) : picked;
      this.#steps.hidden = !chart.steps.length;
      this.#area.ariaLabel = `A chart: ${chart.title}`;
      this.#area.style.height = `${chart.layout.height}px`;
      this.#drawn = "";
    }
    this.#chart = chart;
    this.#isPicked = isPicked;
    this.#draw();
    return this.node;
  }

  async #draw() {
    const Plotly = await plotly();
    const [chart, width, step] = [this.#chart, this.#area.clientWidth, this.#slider.valueAsNumber];
    if (!chart || !width) return;
    const picked = chart.data.map(({ customdata = [] }) =>
      customdata.flatMap((pick, point) => (this.#isPicked(pick) ? [point] : [])),
    );
    const state = JSON.stringify([width, step, picked]);
    if (state === this.#drawn) return;
    this.#drawn = state;

    const fading = picked.some((points) => points.length > 0) && !chart.steps.length;
    const data = chart.data.map((each, n) => ({ ...each, selectedpoints: fading ? picked[n] : null }));
    const font = { ...chart.layout.font, family: getComputedStyle(this.#area).fontFamily };
    const layout = { ...structuredClone(chart.layout), width, font, uirevision: chart.title };
    if (chart.steps.length) {
      const x = chart.data[0].x[step];
      layout.shapes = [{ type: "line", x0: x, x1: x, y0: 0, y1: 1, yref: "paper", line: { width: 1 } }];
      this.#sentence.value = chart.steps[step];
      this.#slider.ariaValueText = chart.steps[step];
    }
    const first = !this.#area.hasChildNodes();
    const drawn = await Plotly.react(this.#area, data, layout, CONFIG);
    if (first) this.#listen(drawn);
  }

  /** @param {{on: (name: string, listener: (event: any) => void) => void}} drawn */
  #listen(drawn) {
    drawn.on("plotly_hover", () => this.#area.classList.add("pointing"));
    drawn.on("plotly_unhover", () => this.#area.classList.remove("pointing"));
    drawn.on("plotly_click", ({ points: [{ customdata, curveNumber, pointNumber }] }) => {
      if (this.#chart?.steps.length && curveNumber === 0) this.#slider.valueAsNumber = pointNumber;
      this.#choose(customdata);
      this.#draw();
    });
  }
}
