// Builds elements. Text only ever becomes text nodes, so nothing that a user typed is read as HTML.

/** @returns {any} */
export const byId = (id) => document.getElementById(id);
export const data = JSON.parse(byId("data").textContent);

const SVG = new Set(["svg", "g", "rect", "line", "path", "circle", "text", "title"]);
const shown = (children) => children.flat(Infinity).filter((child) => child || child === 0);
/** @type {WeakMap<Node, Record<string, Function>>} */
const handlers = new WeakMap();

/**
 * h("button.chip", {onclick}, "text"). A `key` keeps the focus on an element that is redrawn.
 * @returns {any}
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name === "class") classes.push(...Object.keys(value).filter((each) => value[each]));
    else if (name === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else if (name === "key") node.dataset.key = value;
    else if (name.startsWith("on")) handlers.set(node, { ...handlers.get(node), [name]: value });
    else if (value != null && (value !== false || name.startsWith("aria-"))) node.setAttribute(name, value);
  }
  Object.assign(node, handlers.get(node));
  if (classes.length) node.classList.add(...classes);
  node.append(...shown(children));
  return node;
}

export function fill(node, ...children) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const key = node.contains(focused) && focused.dataset.key;
  node.replaceChildren(...shown(children));
  if (key) node.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/**
 * As `fill`, but elements that are still wanted stay, so that a click, a drag, typing or a transition
 * lasts through it. A handler must reach its element through its event. A canvas is drawn by its `onpaint`.
 */
export function patch(node, ...children) {
  reconcile(node, h("div", children));
  for (const canvas of node.querySelectorAll("canvas")) canvas.onpaint?.(canvas);
}

const kindOf = (node) => `${node.nodeName} ${node.dataset?.key} ${node.classList?.[0]}`;

function reconcile(parent, model) {
  const old = [...parent.childNodes];
  for (const wanted of [...model.childNodes]) {
    const place = old.findIndex((each) => kindOf(each) === kindOf(wanted));
    if (place < 0) {
      parent.insertBefore(wanted, old[0] ?? null);
      continue;
    }
    for (const passed of old.splice(0, place)) passed.remove();
    update(old.shift(), wanted);
  }
  for (const left of old) left.remove();
}

function update(node, wanted) {
  if (node instanceof Text) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  const { value, checked } = wanted;
  const typing = node.nodeName === "INPUT" && node.defaultValue === wanted.defaultValue;
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const each of wanted.attributes) {
    if (node.getAttribute(each.name) !== each.value) node.setAttribute(each.name, each.value);
  }
  for (const name in handlers.get(node)) node[name] = null;
  handlers.set(node, handlers.get(wanted) ?? {});
  Object.assign(node, handlers.get(node));
  reconcile(node, wanted);
  if (node.type === "checkbox") node.checked = checked;
  else if (node.matches("input, select") && !typing && node.value !== value) node.value = value;
}

/** Makes a drawn shape work as a button, by keyboard too. */
export const pressable = (label, press) => ({
  role: "button",
  tabindex: 0,
  key: label,
  "aria-label": label,
  onclick: press,
  onkeydown: (event) => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    press();
  },
});

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const argmax = (values) => values.indexOf(Math.max(...values));
export const toggled = (list, item) => (list.includes(item) ? list.filter((each) => each !== item) : [...list, item]);
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const signed = (value, digits = 2) =>
  `${+value.toFixed(digits) < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;
const LIST = new Intl.ListFormat("en-GB");
export const listed = (numbers) => LIST.format(numbers.map((n) => String(n + 1)));
export const clipsNamed = (numbers) => `clip${numbers.length > 1 ? "s" : ""} ${listed(numbers)}`;

/** The end of a range that runs on to the video's, in seconds. */
export const OPEN_END = 1e9;

/** Precise enough to tell apart two times that are `step` seconds from each other. */
export function clock(seconds, step = seconds < 60 ? 0.1 : 10) {
  const time = +seconds.toFixed(step < 0.1 ? 2 : step < 5 ? 1 : 0);
  if (time < 60) return `${time}`;
  const rest = +(time % 60).toFixed(2);
  return `${Math.floor(time / 60)}:${rest < 10 ? "0" : ""}${rest}`;
}

/** Past a minute, times are written as 1:05, and need none. */
export const unitUpTo = (seconds) => (seconds < 60 ? " s" : "");

export const timeRange = ({ start, end }) => `${clock(start, end - start)}–${clock(end, end - start)}${unitUpTo(end)}`;
