// Builds elements. Text only ever becomes text nodes, so nothing that a user typed is read as HTML.

export const data = JSON.parse(document.getElementById("data").textContent);
export const byId = (id) => document.getElementById(id);

const SVG = new Set(["svg", "g", "rect", "line", "path", "circle", "text", "title"]);
const shown = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** h("button.chip", {onclick}, "text"). A `key` keeps the focus on an element that is redrawn. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name === "class") classes.push(...Object.keys(value).filter((each) => value[each]));
    else if (name === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else if (name === "key") node.dataset.key = value;
    else if (name.startsWith("on")) node[name] = value;
    else if (value != null && (value !== false || name.startsWith("aria-"))) node.setAttribute(name, value);
  }
  if (classes.length) node.classList.add(...classes);
  node.append(...shown(children));
  return node;
}

export function fill(node, ...children) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  node.replaceChildren(...shown(children));
  if (key) node.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Makes a drawn shape work as a button, by keyboard too. */
export const pressable = (label, press) => ({
  role: "button",
  tabindex: 0,
  key: label,
  "aria-label": label,
  onclick: press,
  onkeydown: (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), press()) || undefined,
});

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const toggled = (list, item) => (list.includes(item) ? list.filter((each) => each !== item) : [...list, item]);
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const signed = (value, digits = 2) => `${+value.toFixed(digits) < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;
export const listed = (numbers) => new Intl.ListFormat("en-GB").format(numbers.map((n) => String(n + 1)));

export function clock(seconds) {
  if (seconds < 60) return `${+seconds.toFixed(1)}`;
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}
