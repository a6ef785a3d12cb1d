// Elements are made here and nowhere else. Strings become text nodes, so a user's text is never read as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | false | null | undefined>} Attributes */

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * The innermost element around the target of `event` that fits `selector`.
 * @param {Event} event
 * @param {string} selector
 */
export function targetOf(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/** @type {Map<string, Set<Element>>} */
const marked = new Map();

/**
 * Gives a class to `elements`, and takes it from those that had it.
 * @param {string} className
 * @param {Element[]} elements
 */
export function mark(className, elements) {
  const [before, now] = [marked.get(className), new Set(elements)];
  before?.forEach((element) => now.has(element) || element.classList.remove(className));
  now.forEach((element) => before?.has(element) || element.classList.add(className));
  marked.set(className, now);
}

/**
 * Adds `value` to the list of `key`.
 * @template K, V
 * @param {Map<K, V[]>} lists
 * @param {K} key
 * @param {V} value
 */
export function addTo(lists, key, value) {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/**
 * The first `batch` of `items` in `container`, with a button that adds more. Long lists would make a click slow.
 * @template T
 * @param {HTMLElement} container
 * @param {T[]} items
 * @param {number} batch
 * @param {(item: T, index: number) => Node} show
 */
export function withMore(container, items, batch, show) {
  const more = html("button", { type: "button", class: "more" });
  let shown = 0;
  const extend = (/** @type {number} */ count) => {
    container.append(...items.slice(shown, shown + count).map((item, at) => show(item, shown + at)));
    shown += count;
    more.textContent = `${counted(items.length - shown, "more", "more")} …`;
    more.hidden = shown >= items.length;
  };
  more.addEventListener("click", () => extend(Math.max(batch, 200)));
  extend(batch);
  return more.hidden ? [container] : [container, more];
}

/**
 * @param {number} count
 * @param {string} one
 */
export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}
