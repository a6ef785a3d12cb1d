// The data that pidl stored in the page, as src/report/html/data.rs writes it.

import { byId } from "./dom.js";

/**
 * An agent's label, or a variable's id negated. The intruder is 0.
 * @typedef {number} Thing
 */
/**
 * The place of a template, and for each of its gaps a thing, a text, or the place of a list.
 * @typedef {[number, (Thing | string | [number])[]]} Sentence
 */
/**
 * @typedef {object} Agent
 * @property {string} text
 * @property {number} line
 * @property {"dead" | "bounded" | "unbounded" | "uncounted"} state
 * @property {string} copies
 * @property {boolean} [resource]
 * @property {Sentence[]} facts
 * @property {number} [invariant] A list of agents.
 * @property {[Sentence, Thing | null]} [pump] The last step that may start it without end, and whose steps come before.
 */
/**
 * @typedef {object} Variable
 * @property {string} key
 * @property {"intruder" | "free" | "restriction" | "parameter"} kind
 * @property {number} line
 * @property {Sentence[]} facts
 * @property {number} names The list of the names that it gets.
 * @property {number} variables The list of the variables that get it.
 */
/**
 * @typedef {object} Flow
 * @property {Thing} name
 * @property {Thing} variable
 * @property {Sentence[]} facts
 * @property {Sentence[]} steps They follow those of the flow to `before`.
 * @property {Thing} [before]
 * @property {number} [markers]
 * @property {boolean} [refuted]
 */
/** @typedef {{ accepts: number[], edges: [number, string, number][] }} Automaton */
/** @typedef {{ text: string, automaton?: Automaton }} Word */
/**
 * Two nodes, the list of its channels unless it is a start, and a label. A negative node is a hub.
 * @typedef {[number, number, number | null, string]} Edge
 */
/** @typedef {{ thing: Thing, lane: number, instance: number | null }} End */
/** @typedef {{ text: string, ends: End[] }} RunEvent */
/**
 * @typedef {object} Run
 * @property {string[]} given
 * @property {RunEvent[]} steps
 * @property {number | null} loopFrom
 * @property {RunEvent[]} outcome
 * @property {{ title: string, thing: Thing | null }[]} lanes
 */
/**
 * @typedef {object} Verdict
 * @property {string} property
 * @property {"proved" | "violated" | "unknown"} status
 * @property {string} reason
 * @property {number | null} line
 * @property {Run | null} run
 */
/**
 * @typedef {object} Finding
 * @property {"note" | "warning" | "error"} severity
 * @property {string | null} code
 * @property {string} message
 * @property {string | null} help
 * @property {number} line
 * @property {number} column
 */
/** @typedef {{ name: string, doc: string, columns: string[], rows: (string | number)[][], total: number }} Relation */
/**
 * @typedef {object} Page
 * @property {string} file
 * @property {boolean} hasIntruder
 * @property {boolean} hasCounts
 * @property {number} interactions
 * @property {Agent[]} agents
 * @property {(Variable | null)[]} variables
 * @property {Flow[]} flows
 * @property {[number, number, string[]][]} markers The places of two words, and their constraints.
 * @property {Word[]} words
 * @property {Edge[]} edges
 * @property {number} edgeCount
 * @property {Verdict[]} verdicts
 * @property {Finding[]} findings
 * @property {number} findingCount
 * @property {Relation[]} relations
 * @property {string[]} notes
 * @property {string[]} templates
 * @property {[Thing[], number][]} lists The first items of each, and how many it has.
 */

/** @type {Page} */
export const page = JSON.parse(byId("data").textContent);

export const INTRUDER = 0;

const flowsByEnds = new Map(page.flows.map((flow) => [`${flow.name} ${flow.variable}`, flow]));

/** @param {Thing} thing */
export function agentAt(thing) {
  return page.agents[thing - 1];
}

/** @param {Thing} thing */
export function variableAt(thing) {
  return /** @type {Variable} */ (page.variables[-thing]);
}

/** @param {number} list */
export function itemsOf(list) {
  return page.lists[list][0];
}

/**
 * The stored answer on a flow. On a very large result, not every flow has one.
 * @param {Thing} name
 * @param {Thing} variable
 */
export function storedFlow(name, variable) {
  return flowsByEnds.get(`${name} ${variable}`);
}

/**
 * Whether there is something to say of a flow: it may happen, or markers or counting rule it out.
 * @param {Thing} name
 * @param {Thing} variable
 */
export function isFlow(name, variable) {
  if (name === variable || name > 0 || variable > 0) return false;
  const isListed =
    itemsOf(variableAt(variable).names).includes(name) || itemsOf(variableAt(name).variables).includes(variable);
  return isListed || storedFlow(name, variable) !== undefined;
}

/**
 * A thing as the user wrote it.
 * @param {Thing} thing
 */
export function textOf(thing) {
  if (thing === INTRUDER) return "(Intruder)";
  return thing > 0 ? (agentAt(thing)?.text ?? "a replication") : variableAt(thing).key;
}

/**
 * The labels of the agents in one state.
 * @param {Agent["state"]} state
 */
export function agentsThatAre(state) {
  return page.agents.flatMap((agent, index) => (agent.state === state ? [index + 1] : []));
}

/**
 * What a list of sentences mentions, apart from its lists.
 * @param {Sentence[]} sentences
 */
export function mentionedIn(sentences) {
  return sentences.flatMap(([, parts]) => parts.filter((part) => typeof part === "number"));
}
