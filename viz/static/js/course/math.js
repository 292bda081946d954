// Sets mathematics with KaTeX, which the page loads from vendor/.
import { h } from "dom";

const { katex, renderMathInElement } = /** @type {any} */ (globalThis);
// A class is how a formula takes the page's colours.
const OPTIONS = { strict: false, trust: ({ command }) => command === "\\htmlClass" };
const rendered = new Map();

/** Sets whatever stands between \( and \) in a node's text. */
export const typeset = (node) => renderMathInElement(node, OPTIONS);

export function tex(source) {
  if (!rendered.has(source)) {
    rendered.set(source, h("span.tex"));
    katex.render(source, rendered.get(source), OPTIONS);
  }
  return rendered.get(source).cloneNode(true);
}
