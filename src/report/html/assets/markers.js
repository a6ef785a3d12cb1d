// The markers of a flow: two expressions, their automata, and the constraints between them.

import { addTo, html, svg } from "./dom.js";
import { curve, layOut } from "./layout.js";
import { page, textOf } from "./model.js";
import { aside, section } from "./sentences.js";

const LETTER = /(\(\d+,\d+\))/;
const STATE_RADIUS = 8;
const LETTER_WIDTH = 6.7;
const LETTER_HEIGHT = 13;
const LOOP_HEIGHT = 18;

/**
 * @param {number} place Where they are in the page's table.
 * @param {string} thread Which thread the first marker is of.
 */
export function markersSection(place, thread) {
  const [threadWord, nameWord, constraints] = page.markers[place];
  return section(
    "Markers",
    threadWord === nameWord
      ? word(`Of ${thread}, and likewise of the name`, threadWord)
      : [word(`Of ${thread}`, threadWord), word("Of the name", nameWord)],
    html("h4", {}, "How the two relate"),
    constraints.length
      ? constraints.map((constraint) => html("code", { class: "formula" }, lettered(constraint)))
      : html("p", {}, "No constraint is known beyond what the expressions say."),
    legend(page.words[threadWord].text + page.words[nameWord].text),
  );
}

/**
 * The marker of the instances that make the names of a restriction.
 * @param {number} place
 */
export function makersSection(place) {
  const [, nameWord] = page.markers[place];
  const { text } = page.words[nameWord];
  return text !== "ε" && section("Markers", word("Of its names", nameWord), legend(text));
}

/** @param {string} expressions */
function legend(expressions) {
  return aside(
    "A marker tells instances apart. It gains the letter (i,j) when resource i meets output j. ",
    /\b0\b/.test(expressions) && "0 is the intruder. ",
    expressions.includes("ε") && "ε is the empty marker of the top level. ",
    expressions.includes("_") && "(_,_) is any letter. ",
    LETTER.test(expressions) && "Point at a letter to see its two agents.",
  );
}

/**
 * @param {string} title
 * @param {number} place
 */
function word(title, place) {
  const { text, automaton } = page.words[place];
  return html(
    "div",
    { class: "word" },
    html("h4", {}, title),
    html("code", { class: "formula" }, lettered(text)),
    automaton && html("div", { class: "automaton" }, drawAutomaton(automaton)),
  );
}

/**
 * What lights the two agents of a letter, and what names them.
 * @param {string} letter
 */
function agentsOf(letter) {
  const labels = (letter.match(/\d+/g) ?? []).map(Number);
  return { peek: labels.join(" "), title: labels.map(textOf).join(" meets ") };
}

/** @param {string} text */
function lettered(text) {
  return text.split(LETTER).map((piece, at) => {
    if (at % 2 === 0) return piece;
    const { peek, title } = agentsOf(piece);
    return html("span", { class: "letter", tabindex: 0, "data-peek": peek, title }, piece);
  });
}

/** @param {import("./model.js").Automaton} automaton */
function drawAutomaton({ accepts, edges }) {
  /** @type {Map<string, string[]>} */
  const letters = new Map();
  edges.forEach(([from, letter, to]) => addTo(letters, `${from} ${to}`, letter));
  const arrows = [...letters].map(([ends, letters]) => {
    const [from, to] = ends.split(" ").map(Number);
    const width = LETTER_WIDTH * Math.max(...letters.map((letter) => letter.length));
    return { from, to, letters, label: { along: width, across: LETTER_HEIGHT * letters.length } };
  });
  const loops = new Map(arrows.filter(({ from, to }) => from === to).map((loop) => [loop.from, loop]));
  const moves = arrows.filter(({ from, to }) => from !== to);
  const sizes = Array.from({ length: 1 + Math.max(...edges.map(([, , to]) => to)) }, (_, state) => {
    const loop = loops.get(state)?.label;
    return { along: 2 * STATE_RADIUS, across: 2 * (STATE_RADIUS + (loop ? LOOP_HEIGHT + loop.across : 0)) };
  });
  const { nodes, routes, size } = layOut(sizes, moves, { along: 13, across: 12 });

  const drawnMoves = moves.map(({ from, to, letters }, at) => {
    const { bends, label } = routes[at];
    const inner = bends.map(({ along, across }) => /** @type {[number, number]} */ ([along, across]));
    const points = [onRim(nodes[from], inner[0]), ...inner, onRim(nodes[to], inner[inner.length - 1])];
    return [arrowPath(curve(points)), ...stacked(letters, label.along, label.across)];
  });
  const drawnLoops = [...loops].map(([state, { letters, label }]) => {
    const [x, y] = [nodes[state].along, nodes[state].across - STATE_RADIUS];
    const path = `M${x - 4},${y + 1}c-12,-22 20,-22 8,0`;
    return [arrowPath(path), ...stacked(letters, x, y - LOOP_HEIGHT - label.across / 2)];
  });
  const states = nodes.flatMap(({ along: cx, across: cy }, state) => [
    svg("circle", { cx, cy, r: STATE_RADIUS }),
    accepts.includes(state) && svg("circle", { cx, cy, r: STATE_RADIUS - 3, class: "accepts" }),
  ]);
  // A loop has room on both sides of its state, and uses only that above.
  const lowest = [...nodes, ...routes.flatMap(({ bends }) => bends)].map(
    (vertex) => vertex.across + (nodes.includes(vertex) ? STATE_RADIUS : vertex.size.across / 2),
  );
  const [width, height] = [size.along + 50, Math.max(...lowest) + 6];
  return svg(
    "svg",
    {
      viewBox: `-22 -3 ${width} ${height}`,
      style: `min-width:${0.75 * width}px;max-width:${width}px`,
      role: "img",
      "aria-label": "The same as an automaton",
    },
    arrowPath(`M-18,${nodes[0].across}h18`),
    drawnMoves.flat(),
    drawnLoops.flat(),
    states,
  );
}

/**
 * The point of a state's circle that faces `towards`.
 * @param {import("./layout.js").Vertex} state
 * @param {[number, number]} towards
 * @returns {[number, number]}
 */
function onRim({ along, across }, [x, y]) {
  const share = STATE_RADIUS / Math.hypot(x - along, y - across);
  return [along + (x - along) * share, across + (y - across) * share];
}

/** @param {string} d */
function arrowPath(d) {
  return svg("path", { d, class: "meets" });
}

/**
 * @param {string[]} letters
 * @param {number} x
 * @param {number} middle
 */
function stacked(letters, x, middle) {
  return letters.flatMap((letter, at) => {
    const { peek, title } = agentsOf(letter);
    const [y, width] = [middle + LETTER_HEIGHT * (at - (letters.length - 1) / 2), LETTER_WIDTH * letter.length];
    return svg(
      "g",
      { class: "letter", "data-peek": peek },
      title && svg("title", {}, title),
      svg("rect", { x: x - width / 2, y: y - LETTER_HEIGHT / 2, width, height: LETTER_HEIGHT, rx: 3 }),
      svg("text", { x, y }, letter),
    );
  });
}
