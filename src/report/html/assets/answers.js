// The panel for an agent, a variable or a flow.

import { keyOf } from "./choice.js";
import { html } from "./dom.js";
import { makersSection, markersSection } from "./markers.js";
import { INTRUDER, agentAt, itemsOf, mentionedIn, page, storedFlow, variableAt } from "./model.js";
import { aside, facts, link, section, steps } from "./sentences.js";

/** @typedef {import("./model.js").Thing} Thing */
/** @typedef {import("./model.js").Sentence} Sentence */
/** @typedef {import("./choice.js").View} View */

/** A chain may have thousands of steps. */
const MAX_LIT_STEPS = 100;

/**
 * @param {Thing} label
 * @returns {View}
 */
export function agentView(label) {
  const agent = agentAt(label);
  const { pump, cycle } = pumpOf(label);
  const repeated = cycle === 1 ? "Step 1" : `Steps 1 to ${cycle}`;
  const content = [
    heading(
      `Agent @${label}`,
      `line ${agent.line}`,
      agent.state !== "dead" && agent.copies && `copies: ${agent.copies}`,
    ),
    ...facts(agent.facts),
    pump.length > 0 &&
      section("What may pump it", cycle > 0 && html("p", {}, `↻ ${repeated} may repeat for ever.`), steps(pump, cycle)),
  ];
  const lit =
    agent.invariant === undefined ? mentionedIn(agent.state === "dead" ? agent.facts : pump) : itemsOf(agent.invariant);
  return { content, selected: [label], lit, path: partiesIn(pump) };
}

/**
 * The steps that may start an unbounded agent without end, and how many of the first form a cycle.
 * @param {Thing} label
 */
function pumpOf(label) {
  /** @type {Map<Thing, Sentence>} */
  const seen = new Map();
  let next = agentAt(label).state === "unbounded" ? label : null;
  for (let last; next !== null && !seen.has(next) && (last = agentAt(next).pump); next = last[1]) {
    seen.set(next, last[0]);
  }
  const cycle = next === null ? 0 : [...seen.keys()].reverse().indexOf(next) + 1;
  return { pump: [...seen.values()].reverse(), cycle };
}

/**
 * @param {Thing} thing
 * @returns {View}
 */
export function variableView(thing) {
  const { kind, line, facts: sentences, names, variables } = variableAt(thing);
  const lit = [...itemsOf(names), ...itemsOf(variables)];
  const escape = kind === "restriction" && lit.includes(INTRUDER) ? chainOf(thing, INTRUDER) : [];
  const own = kind === "restriction" ? storedFlow(thing, thing)?.markers : undefined;
  const titles = { intruder: "The context", free: "Free name", restriction: "Restriction", parameter: "Variable" };
  const content = [
    heading(titles[kind], thing !== INTRUDER && `line ${line}`),
    ...facts(sentences),
    lit.length > 0 &&
      aside("Click what is lit in the source, or listed here, for the chain of messages and its markers."),
    escape.length > 0 && section("How it gets out", steps(escape)),
    own !== undefined && page.markers[own] && makersSection(own),
  ];
  return { content, selected: [thing], lit, path: partiesIn(escape) };
}

/**
 * @param {Thing} name
 * @param {Thing} variable
 * @returns {View}
 */
export function flowView(name, variable) {
  const flow = storedFlow(name, variable);
  const chain = chainOf(name, variable);
  const thread = variable === INTRUDER ? "the thread that sends it" : "the thread that gets it";
  const isWhole = flow && (flow.markers === undefined || page.markers[flow.markers]);
  const subject = `${keyOf(name)} -> ${keyOf(variable)}`;
  const content = [
    heading(flow?.refuted ? "Ruled out" : "Interaction"),
    ...(flow ? facts(flow.facts) : [html("p", { class: "lead" }, link(name), " may reach ", link(variable), ".")]),
    flow && section("A shortest chain", steps(chain)),
    isWhole && flow.markers !== undefined && markersSection(flow.markers, thread),
    !isWhole &&
      aside(
        "This result is too large for the page to hold every answer in full. This command gives it:",
        html("code", { class: "formula" }, `pidl explain ${quoted(page.file)} ${quoted(subject)}`),
      ),
  ];
  const path = partiesIn(chain);
  return { content, selected: [variable, name], lit: [...itemsOf(variableAt(name).variables), ...path], path };
}

/**
 * @param {Thing} name
 * @param {Thing} variable
 */
function chainOf(name, variable) {
  const pieces = [];
  for (let flow = storedFlow(name, variable); flow;) {
    pieces.push(flow.steps);
    flow = flow.before === undefined ? undefined : storedFlow(name, flow.before);
  }
  return pieces.reverse().flat();
}

/**
 * The agents of the last steps, and the intruder, in the order in which they take part.
 * @param {Sentence[]} sentences
 */
function partiesIn(sentences) {
  return mentionedIn(sentences.slice(-MAX_LIT_STEPS)).filter((thing) => thing >= 0);
}

/** @param {(string | false)[]} parts */
function heading(...parts) {
  return html("h2", {}, parts.filter(Boolean).join(" · "));
}

/**
 * One word for a shell.
 * @param {string} text
 */
function quoted(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
