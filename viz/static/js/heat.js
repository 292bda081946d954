// Paints a map over a picture. The scale is fixed, so that a flat map looks flat.
import { data, h } from "dom";

const { ramp } = data.heat;
const AGAINST = [0, 114, 178];
const FOR = [230, 159, 0];

function along(level) {
  const place = Math.min(Math.max(level, 0), 1) * (ramp.length - 1);
  const low = Math.min(Math.floor(place), ramp.length - 2);
  return ramp[low].map((channel, i) => channel + (place - low) * (ramp[low + 1][i] - channel));
}

/** Attention, against the even share of one region among `regions`. */
export const attentionScale = (regions, hottest = data.heat.hottest) => ({
  colour: (weight) => along(Math.log(Math.max(weight * regions, 1)) / Math.log(hottest)),
  stops: ramp,
  ends: ["even share", `${hottest}× that`],
});

export const attributionScale = (extent) => ({
  colour: (value) => [...(value < 0 ? AGAINST : FOR), 220 * Math.min(Math.abs(value) / extent, 1)],
  stops: [[...AGAINST, 220], [...AGAINST, 0], [...FOR, 0], [...FOR, 220]].flatMap((stop, i) => (i === 2 ? [] : [stop])),
  ends: [`−${extent.toFixed(2)} against`, `+${extent.toFixed(2)} for`],
});

export function paint(canvas, grid, scale) {
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, canvas.width, canvas.height);
  if (!grid) return canvas;
  const cells = new OffscreenCanvas(grid.length, grid.length);
  const pixels = new Uint8ClampedArray(grid.flat().flatMap(scale.colour));
  cells.getContext("2d").putImageData(new ImageData(pixels, grid.length), 0, 0);
  context.drawImage(cells, 0, 0, canvas.width, canvas.height);
  return canvas;
}

export function scaleLegend({ stops, ends }) {
  const colours = stops.map(([r, g, b, a]) => `rgb(${r} ${g} ${b} / ${a / 255})`);
  return h("span", ends[0], h("i.ramp", { style: { background: `linear-gradient(90deg, ${colours})` } }), ends[1]);
}
