// The regions of the large frame: pointing at one, and painting them by pointer or keyboard.
import { clamp, h, patch, percent } from "dom";

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export class Regions {
  grid = 1;
  clip = 0;
  cell = [0, 0];
  /** @type {number[][]} Each is [clip, row, column]. */
  blanked = [];
  /** @type {number[][] | null} The cells that the stroke under way has changed. */
  stroke = null;
  /** @type {((cells: number[][]) => void) | null} Takes each stroke, while painting is on. */
  brush = null;

  /**
   * @param {(region: number[] | null) => void} pointed
   * @param {() => void} pressed
   */
  constructor(pointed, pressed) {
    this.pointed = pointed;
    this.root = h("button.plain.regions", {
      key: "frame",
      onpointerdown: (event) => {
        if (!this.brush || event.button) return;
        this.root.setPointerCapture(event.pointerId);
        this.stroke = [];
        this.follow(event);
      },
      onpointermove: (event) => this.follow(event),
      onlostpointercapture: () => {
        const cells = this.stroke;
        this.stroke = null;
        if (cells?.length) this.brush?.(cells);
      },
      onpointerleave: () => pointed(null),
      onblur: () => pointed(null),
      onkeydown: (event) => {
        const step = STEPS[event.key];
        if (!step) return;
        event.preventDefault();
        event.stopPropagation();
        this.point(this.cell[0] + step[0], this.cell[1] + step[1]);
      },
      onclick: ({ detail: clicks }) => {
        if (!this.brush) pressed();
        else if (!clicks) this.brush([[this.clip, ...this.cell]]);
      },
    });
  }

  turnTo(clip) {
    if (clip === this.clip) return;
    this.clip = clip;
    this.draw();
  }

  follow({ clientX, clientY }) {
    const { top, left, width, height } = this.root.getBoundingClientRect();
    this.point(Math.floor(((clientY - top) / height) * this.grid), Math.floor(((clientX - left) / width) * this.grid));
  }

  point(row, column) {
    this.cell = [row, column].map((each) => clamp(each, 0, this.grid - 1));
    const [region, { stroke }] = [[this.clip, ...this.cell], this];
    // A stroke paints or rubs out, whichever its first cell calls for.
    if (stroke && !has(stroke, region) && has(this.blanked, region) === has(this.blanked, stroke[0] ?? region))
      stroke.push(region);
    this.pointed(region);
    this.draw();
  }

  draw() {
    const stroke = this.stroke ?? [];
    const grey = [
      ...this.blanked.filter((each) => !has(stroke, each)),
      ...stroke.filter((each) => !has(this.blanked, each)),
    ];
    const at = (cell) => ({
      style: { top: percent(cell[0] / this.grid, 3), left: percent(cell[1] / this.grid, 3) },
    });
    this.root.style.setProperty("--cell", percent(1 / this.grid, 3));
    this.root.classList.toggle("painting", Boolean(this.brush));
    this.root.ariaLabel = `The frame of clip ${this.clip + 1}. Arrow keys move over its regions${this.brush ? ", and Enter paints one" : ""}.`;
    patch(
      this.root,
      grey.filter(([clip]) => clip === this.clip).map(([, ...cell]) => h("i.grey", at(cell))),
      h("i.cursor", at(this.cell)),
    );
  }
}

const has = (cells, cell) => cells.some((each) => String(each) === String(cell));
