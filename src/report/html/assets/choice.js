// What the reader has selected, and its URL fragment. A fragment without a slash is a subject of `pidl explain`.

import { isFlow, page, variableAt } from "./model.js";

/** @typedef {import("./model.js").Thing} Thing */
/**
 * @typedef {{ kind: "overview", section: string }
 *   | { kind: "thing", thing: Thing }
 *   | { kind: "flow", name: Thing, variable: Thing }
 *   | { kind: "verdict", index: number, step: number }
 *   | { kind: "finding", index: number }} Choice
 */
/**
 * What a choice shows.
 * @typedef {object} View
 * @property {import("./dom.js").Child[]} content The panel.
 * @property {Thing[]} selected The first is scrolled to.
 * @property {Thing[]} lit What the selection reaches or involves.
 * @property {Thing[]} [path] Agents in the order in which they take part.
 * @property {number | null} [line]
 */

const variablesByKey = new Map(page.variables.flatMap((variable, id) => (variable ? [[variable.key, 0 - id]] : [])));

/** @param {Thing} thing */
export function keyOf(thing) {
  return thing > 0 ? `@${thing}` : variableAt(thing).key;
}

/** @param {Choice} choice */
export function addressOf(choice) {
  switch (choice.kind) {
    case "overview":
      return `#/${choice.section}`;
    case "thing":
      return `#${keyOf(choice.thing)}`;
    case "flow":
      return `#${keyOf(choice.name)}->${keyOf(choice.variable)}`;
    case "verdict":
      return `#/assertion/${choice.index + 1}${choice.step ? `/${choice.step}` : ""}`;
    case "finding":
      return `#/finding/${choice.index + 1}`;
  }
}

/**
 * What a fragment selects. One that names nothing, as after an edit, gives the overview.
 * @param {string} address
 * @returns {Choice}
 */
export function choiceAt(address) {
  const text = decoded(address.slice(1));
  const [, section = "", number, step] = text.split("/");
  const index = Number(number) - 1;
  if (section === "assertion" && page.verdicts[index]) return { kind: "verdict", index, step: parseInt(step) || 0 };
  if (section === "finding" && page.findings[index]) return { kind: "finding", index };
  if (text.startsWith("@") && page.agents[Number(text.slice(1)) - 1]) {
    return { kind: "thing", thing: Number(text.slice(1)) };
  }
  const [name, variable] = text.split("->").map((key) => variablesByKey.get(key.trim()));
  if (name === undefined) return { kind: "overview", section };
  if (variable === undefined || !isFlow(name, variable)) return { kind: "thing", thing: name };
  return { kind: "flow", name, variable };
}

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function currentChoice() {
  return choiceAt(location.hash);
}

/**
 * What picking `thing` selects after `earlier`: the flow between the two, if they are its ends.
 * @param {Choice} earlier
 * @param {Thing} thing
 * @returns {Choice}
 */
export function choiceAfter(earlier, thing) {
  const isOtherEnd = earlier.kind === "flow" && thing !== earlier.variable;
  const first = earlier.kind === "thing" ? earlier.thing : isOtherEnd ? earlier.name : undefined;
  if (first !== undefined && isFlow(first, thing)) return { kind: "flow", name: first, variable: thing };
  if (first !== undefined && isFlow(thing, first)) return { kind: "flow", name: thing, variable: first };
  return { kind: "thing", thing };
}

/** @param {Choice} choice */
export function select(choice) {
  location.hash = addressOf(choice);
}
