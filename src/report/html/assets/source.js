// The source pane: what is lit in it, and picking with the mouse or the keyboard.

import { choiceAfter, currentChoice, select } from "./choice.js";
import { addTo, byId, mark, targetOf } from "./dom.js";
import { page } from "./model.js";

/** @typedef {import("./model.js").Thing} Thing */

const sourcePane = byId("source");

/**
 * The places at which each thing is written.
 * @type {Map<Thing, Element[]>}
 */
const places = new Map();
for (const element of byId("source-pane").querySelectorAll("[data-thing]")) addTo(places, thingOf(element), element);

/** What the arrow keys move through, in text order. */
const stops = [...sourcePane.querySelectorAll(".agent, .assertion, [data-thing^='-']")];
let cursor = -1;

/** @param {Element} element */
function thingOf(element) {
  return Number(element.getAttribute("data-thing"));
}

/** @param {Thing[]} things */
export function placesOf(things) {
  return things.flatMap((thing) => places.get(thing) ?? []);
}

/**
 * @param {import("./choice.js").View} view
 * @param {boolean} scroll Whether to bring it into view. What was just clicked in the source is there already.
 */
export function showInSource({ selected, lit, line }, scroll) {
  const row = line ? sourcePane.querySelector(`[data-line="${line}"]`) : null;
  mark("selected", placesOf(selected));
  mark("lit", placesOf(lit));
  mark("current-line", row ? [row] : []);
  const target = row ?? placesOf([...selected, ...lit.slice(0, 2)]).find((place) => sourcePane.contains(place));
  if (target && scroll) reveal(target);
}

/** @param {Element} element */
function reveal(element) {
  const [box, pane] = [element.getBoundingClientRect(), sourcePane.getBoundingClientRect()];
  if (box.top < pane.top || box.bottom > pane.bottom) element.scrollIntoView({ block: "center" });
}

/**
 * @param {Element} element
 * @returns {import("./choice.js").Choice | undefined}
 */
function choiceFor(element) {
  if (element.matches(".assertion")) {
    return { kind: "verdict", index: Number(element.getAttribute("data-verdict")), step: 0 };
  }
  const thing = thingOf(element);
  return thing > page.agents.length ? undefined : choiceAfter(currentChoice(), thing);
}

/** @param {MouseEvent} event */
function onClick(event) {
  const element = targetOf(event, "[data-thing], .assertion");
  if (!element || !getSelection()?.isCollapsed) return;
  let choice = choiceFor(element);
  // A channel is most of its agent's text, so it stands for that agent unless it completes a flow.
  const agent = element.closest(".agent");
  const meansAgent = agent && element.matches(".channel") && choice?.kind !== "flow";
  if (meansAgent) choice = choiceFor(agent);
  cursor = stops.indexOf(meansAgent ? agent : element);
  mark("cursor", []);
  if (choice) select(choice);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.key === "Enter" && stops[cursor]) {
    const choice = choiceFor(stops[cursor]);
    if (choice) select(choice);
  } else if (event.key.startsWith("Arrow") && stops.length && !(event.altKey || event.ctrlKey || event.metaKey)) {
    const step = event.key === "ArrowLeft" || event.key === "ArrowUp" ? -1 : 1;
    const isVertical = event.key === "ArrowUp" || event.key === "ArrowDown";
    const lineOf = (/** @type {number} */ stop) => stops[stop]?.closest(".passage > div");
    const line = lineOf(cursor);
    do cursor += step;
    while (isVertical && line && lineOf(cursor) === line);
    cursor = Math.max(0, Math.min(cursor, stops.length - 1));
    while (isVertical && cursor > 0 && lineOf(cursor - 1) === lineOf(cursor)) cursor--;
    mark("cursor", [stops[cursor]]);
    reveal(stops[cursor]);
  } else {
    return;
  }
  event.preventDefault();
  event.stopPropagation();
}

export function wireSource() {
  byId("intruder").hidden = !page.hasIntruder;
  byId("no-bound").hidden = !page.hasCounts;
  byId("source-pane").addEventListener("click", onClick);
  sourcePane.addEventListener("keydown", onKey);
}
