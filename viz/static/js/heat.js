// Paints a map over a picture, on the scales that viz/palette.py defines.
import { clamp, data, h } from "dom";

/** @typedef {{colour: (value: number) => number[], stops: number[][], ends: string[]}} Scale */

function along(stops, level) {
  const place = clamp(level, 0, 1) * (stops.length - 1);
  const low = Math.min(Math.floor(place), stops.length - 2);
  return stops[low].map((channel, i) => channel + (place - low) * (stops[low + 1][i] - channel));
}

/**
 * A region's share against the even share of one among `regions`. It is fixed, so that a flat map looks flat.
 * @param {"attention" | "evidence"} name
 * @returns {Scale}
 */
export function shareScale(name, regions) {
  const { stops, hottest } = data.heat[name];
  const colour = (share) => along(stops, Math.log(Math.max(share * regions, 1)) / Math.log(hottest));
  return { colour, stops, ends: ["even share", `${hottest}×`] };
}

/** @returns {Scale} */
export function signedScale(values) {
  const { stops, least } = data.heat.attribution;
  const extent = Math.max(least, ...values.map(Math.abs));
  const colour = (value) => along(stops, 0.5 + value / extent / 2);
  return { colour, stops, ends: [`−${extent.toFixed(2)} against`, `+${extent.toFixed(2)} for`] };
}

/** The value that fills a signed bar. Small effects stay small. */
export const extentOf = (values) => Math.max(data.heat.effect.least, ...values.map(Math.abs));

const small = h("canvas");

/** One pixel for each region. The browser smooths them as it stretches the canvas over the picture. */
export function paint(canvas, grid, scale) {
  const side = grid?.length ?? 1;
  if (canvas.width !== side) Object.assign(canvas, { width: side, height: side });
  const pixels = new Uint8ClampedArray(4 * side * side);
  for (const [at, value] of (grid?.flat() ?? []).entries()) pixels.set(scale.colour(value), 4 * at);
  canvas.getContext("2d").putImageData(new ImageData(pixels, side), 0, 0);
}

/** For a large picture, over which one stretch would show steps. */
export function paintLarge(canvas, grid, scale) {
  paint(small, grid, scale);
  canvas.width = canvas.height = 16 * small.width;
  canvas.getContext("2d").drawImage(small, 0, 0, canvas.width, canvas.height);
}

/** @param {Scale} scale */
export function scaleLegend({ stops, ends }) {
  const colours = stops.map(([r, g, b, a]) => `rgb(${r} ${g} ${b} / ${a / 255})`);
  return h(
    "span.scale",
    ends[0],
    h("i.ramp", { style: { background: `linear-gradient(90deg, ${colours})` } }),
    ends[1],
  );
}
