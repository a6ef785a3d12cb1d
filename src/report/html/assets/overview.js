// The summary on top of the page, and the overview that it leads into.

import { addressOf } from "./choice.js";
import { counted, html, withMore } from "./dom.js";
import { INTRUDER, agentsThatAre, isFlow, page, variableAt } from "./model.js";
import { badge } from "./run.js";
import { aside, link, listed, section } from "./sentences.js";

const ROWS_AT_FIRST = 20;

/**
 * @typedef {object} Topic
 * @property {string} id
 * @property {string} title
 * @property {number} count
 * @property {[string, string][]} chips The text and the class of each of its entries in the summary.
 * @property {import("./model.js").Thing[]} [things] What it lights.
 * @property {() => import("./dom.js").Child[]} content
 */

const [escaped, escapeCount] = page.lists[variableAt(INTRUDER).names];
const deadAgents = agentsThatAre("dead");
const unboundedAgents = agentsThatAre("unbounded");
const STATUSES = /** @type {const} */ (["violated", "unknown", "proved"]);

/** @type {Topic[]} */
const TOPICS = [
  {
    id: "assertions",
    title: "Assertions",
    count: page.verdicts.length,
    chips: STATUSES.flatMap((status) => {
      const count = page.verdicts.filter((verdict) => verdict.status === status).length;
      return count ? [[`${count} ${status}`, status]] : [];
    }),
    content: () =>
      rowsOf(page.verdicts, ({ status, property }, index) =>
        html(
          "a",
          { href: addressOf({ kind: "verdict", index, step: 0 }) },
          badge(status),
          " ",
          html("code", {}, property),
        ),
      ),
  },
  {
    id: "escapes",
    title: "Names that may escape to the intruder",
    count: escapeCount,
    chips: page.hasIntruder
      ? [escapeCount ? chip(escapeCount, "name may escape", "names may escape", "violated") : ["nothing escapes", ""]]
      : [],
    things: escaped,
    content: () => listed(escaped, escapeCount, (name) => link(name, { kind: "flow", name, variable: INTRUDER })),
  },
  {
    id: "dead",
    title: "Dead code",
    count: deadAgents.length,
    chips: [deadAgents.length ? chip(deadAgents.length, "dead agent", "dead agents", "strong") : ["no dead code", ""]],
    things: deadAgents,
    content: () => listed(deadAgents, 0, (agent) => link(agent)),
  },
  {
    id: "unbounded",
    title: "Agents with no bound",
    count: unboundedAgents.length,
    chips: page.hasCounts
      ? [
          unboundedAgents.length
            ? chip(unboundedAgents.length, "with no bound", "with no bound", "unknown")
            : ["all bounded", ""],
        ]
      : [],
    things: unboundedAgents,
    content: () => [
      ...listed(unboundedAgents, 0, (agent) => link(agent)),
      aside("This is a warning, not a proof: the analysis found no bound, but there may be one."),
    ],
  },
  {
    id: "findings",
    title: "Findings",
    count: page.findingCount,
    chips: page.findingCount ? [chip(page.findingCount, "finding", "findings", "unknown")] : [],
    content: () => [
      ...rowsOf(page.findings, ({ severity, line, column, message }, index) =>
        html(
          "a",
          { href: addressOf({ kind: "finding", index }) },
          html("b", {}, `${line}:${column} ${severity}: `),
          quoting(message),
        ),
      ),
      leftOut(page.findingCount - page.findings.length),
    ],
  },
  {
    id: "relations",
    title: "Output of rule files",
    count: page.relations.length,
    chips: page.relations.length ? [chip(page.relations.length, "relation", "relations", "strong")] : [],
    content: () => page.relations.flatMap(relationTable),
  },
  {
    id: "notes",
    title: "Lost precision",
    count: page.notes.length,
    chips: page.notes.length ? [chip(page.notes.length, "note on precision", "notes on precision", "strong")] : [],
    content: () => page.notes.map((note) => html("p", {}, note)),
  },
];

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 * @param {string} className
 * @returns {[string, string]}
 */
function chip(count, one, many, className) {
  return [counted(count, one, many), className];
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T, index: number) => Node} show
 */
function rowsOf(items, show) {
  return withMore(html("div", { class: "rows" }), items, ROWS_AT_FIRST, show);
}

/**
 * A message, with what it quotes between backticks set as code.
 * @param {string} message
 */
function quoting(message) {
  return message.split(/`([^`]+)`/).map((piece, at) => (at % 2 ? html("code", {}, piece) : piece));
}

/** @param {number} count */
function leftOut(count) {
  return count > 0 && aside(`${counted(count, "more row")} did not fit in the page. --format json has them all.`);
}

/** @param {import("./model.js").Relation} relation */
function relationTable({ name, doc, columns, rows, total }) {
  const row = (/** @type {string} */ tag, /** @type {(string | number)[]} */ cells) =>
    html("tr", {}, ...cells.map((cell) => html(tag, {}, String(cell))));
  return [
    html("h4", {}, html("code", {}, name), ` · ${counted(total, "row")}`),
    doc && aside(doc),
    ...withMore(html("table", {}, row("th", columns)), rows, ROWS_AT_FIRST, (cells) => row("td", cells)),
    leftOut(total - rows.length),
  ];
}

export function summary() {
  const entry = (/** @type {string} */ section, /** @type {[string, string]} */ [text, className]) =>
    html("a", { class: `badge ${className}`, href: addressOf({ kind: "overview", section }) }, text);
  return [
    entry("", [counted(page.agents.length, "agent"), ""]),
    ...TOPICS.flatMap(({ id, chips }) => chips.map((chip) => entry(id, chip))),
  ];
}

/**
 * @param {string} only The id of one topic, or anything else for all.
 * @returns {import("./choice.js").View}
 */
export function overview(only) {
  const topic = TOPICS.find(({ id }) => id === only);
  if (topic) {
    const content = [section(topic.title, topic.count ? topic.content() : html("p", {}, "There are none."))];
    return { content, selected: [], lit: topic.things ?? [] };
  }
  const sizes = `${counted(page.agents.length, "agent")} and ${counted(page.interactions, "interaction")}.`;
  const content = [
    html("p", { class: "lead" }, `${sizes} No run does anything that this page leaves out.`),
    ...TOPICS.filter(({ count }) => count).map(({ title, content }) => section(title, content())),
    guide(),
  ];
  return { content, selected: [], lit: [] };
}

function guide() {
  const example = page.flows.find(({ name, variable, refuted }) => variable < 0 && !refuted && isFlow(name, variable));
  const item = (/** @type {import("./dom.js").Child[]} */ ...content) => html("li", {}, content);
  const key = (/** @type {string} */ name) => html("kbd", {}, name);
  const tryIt = example
    ? [" Try ", link(example.name), " and then ", link(example.variable, { kind: "flow", ...example }), "."]
    : [];
  return section(
    "How to read this page",
    html(
      "ul",
      {},
      item(
        "Click a name to light the variables that it may reach, then one of those to see how and between which instances.",
        ...tryIt,
      ),
      item("Click a variable to go back to its names."),
      page.hasIntruder && item("Click ", link(INTRUDER), " for what it may send and what it may learn."),
      item("Click an agent for its number of copies and the reason, what it holds, and whom it meets."),
      item(
        key("/"),
        " searches, ",
        key("s"),
        " enters the source, where the arrows move and ",
        key("Enter"),
        " selects. ",
        key("Esc"),
        " comes back here.",
      ),
    ),
  );
}

/**
 * @param {number} index
 * @returns {import("./choice.js").View}
 */
export function findingView(index) {
  const { severity, code, message, help, line, column } = page.findings[index];
  const content = [
    html("p", { class: "lead" }, `${severity}: `, quoting(message)),
    help && html("p", {}, quoting(help)),
    aside(`At line ${line}, column ${column}`, code && [", found by ", html("code", {}, code)], "."),
  ];
  return { content, selected: [], lit: [], line };
}
