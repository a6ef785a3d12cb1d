// Finds names, variables, agents and flows by their text.

import { choiceAt, keyOf } from "./choice.js";
import { byId, counted, html } from "./dom.js";
import { page, textOf, variableAt } from "./model.js";
import { aside, link } from "./sentences.js";

const MAX_MATCHES = 12;

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const matchList = byId("matches");

/**
 * The things whose text holds `query`. Those that it spells in full come first, then those that it begins.
 * @param {string} query
 */
function matching(query) {
  const variables = page.variables.flatMap((variable, id) => (variable ? [0 - id] : []));
  /** @type {number[][]} */
  const ranks = [[], [], []];
  for (const thing of [...variables, ...page.agents.map((_, index) => index + 1)]) {
    const text = textOf(thing).toLowerCase();
    const at = text.indexOf(query);
    if (text === query || keyOf(thing) === query) ranks[0].push(thing);
    else if (at >= 0) ranks[at === 0 ? 1 : 2].push(thing);
  }
  return ranks.flat();
}

function showMatches() {
  const query = searchBox.value.replace(/\s/g, "").replace("→", "->");
  matchList.hidden = !query;
  const choice = choiceAt(`#${query}`);
  if (choice.kind === "flow") {
    const entry = link(choice.name, choice);
    entry.append(` → ${textOf(choice.variable)}`);
    matchList.replaceChildren(html("div", {}, entry));
    return;
  }
  const found = query ? matching(query.toLowerCase()) : [];
  const entries = found.slice(0, MAX_MATCHES).map((thing) => {
    const kind = thing > 0 ? "agent" : variableAt(thing).kind.replace("parameter", "variable");
    const line = thing > 0 ? page.agents[thing - 1].line : variableAt(thing).line;
    return html("div", {}, link(thing), thing !== 0 && html("small", {}, `${kind}, line ${line}`));
  });
  const rest = found.length - entries.length;
  const note = found.length
    ? rest
      ? [aside(`and ${counted(rest, "other")}`)]
      : []
    : [aside("Nothing is written so.")];
  matchList.replaceChildren(...entries, ...note);
}

/** @param {KeyboardEvent} event */
function onSearchKey(event) {
  const stops = [searchBox, ...matchList.querySelectorAll("a")];
  const at = stops.findIndex((stop) => stop === document.activeElement);
  if (event.key === "Enter") stops[Math.max(at, 1)]?.click();
  else if (event.key === "ArrowDown") stops[at + 1]?.focus();
  else if (event.key === "ArrowUp") stops[at - 1]?.focus();
  else if (event.key === "Escape") closeSearch();
  else return;
  event.preventDefault();
  event.stopPropagation();
}

function closeSearch() {
  searchBox.value = "";
  matchList.hidden = true;
  byId("panel").focus();
}

export function wireSearch() {
  searchBox.addEventListener("input", showMatches);
  searchBox.parentElement?.addEventListener("keydown", onSearchKey);
  matchList.addEventListener("click", closeSearch);
}
