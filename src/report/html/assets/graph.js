// The communication graph: all of a small system, and of a large one the neighbourhood of the selection.

import { addressOf } from "./choice.js";
import { addTo, byId, counted, mark, svg } from "./dom.js";
import { curve, layOut } from "./layout.js";
import { INTRUDER, agentAt, itemsOf, page, textOf, variableAt } from "./model.js";
import { placesOf } from "./source.js";

/** @typedef {import("./model.js").Edge} Edge */
/** @typedef {import("./choice.js").View} View */

/** The intruder is drawn twice, as it sends and as it receives, or every cycle would run through it. */
const LISTENER = Infinity;
const MAX_WHOLE_NODES = 48;
const MAX_NEAR_NODES = 18;
const MAX_FOCUS_NODES = 12;
const MAX_NEIGHBOURS = 6;
const MAX_NEAR_EDGES = 70;
const MAX_TEXT_LENGTH = 32;
const CHARACTER_WIDTH = 7.25;
const SMALL_CHARACTER_WIDTH = 6.05;
const NODE_HEIGHT = 22;
/** A drawing shrinks to fit its pane until it has this scale, and then scrolls. */
const MIN_SCALE = 0.78;
const MAX_STRETCH = 1.8;

const graphPane = byId("graph");
/** @type {Edge[]} */
const allEdges = page.edges.map(([from, to, channels, label]) => [
  from,
  to === INTRUDER ? LISTENER : to,
  channels,
  label,
]);
/** @type {Map<number, Edge[]>} */
const edgesAt = new Map();
allEdges.forEach((edge) => [edge[0], edge[1]].forEach((end) => addTo(edgesAt, end, edge)));
const isSmall = page.agents.length <= MAX_WHOLE_NODES && allEdges.length <= 3 * MAX_WHOLE_NODES;

let drawn = {
  key: "",
  nodes: /** @type {Map<number, Element>} */ (new Map()),
  edges: /** @type {[Edge, Element][]} */ ([]),
};

/** @param {number[]} things */
export function nodesOf(things) {
  const nodes = things.flatMap((thing) => (thing === INTRUDER ? [INTRUDER, LISTENER] : thing > 0 ? [thing] : []));
  return nodes.flatMap((node) => drawn.nodes.get(node) ?? []);
}

/** @param {View} view */
export function showInGraph(view) {
  const { selected, lit, path = [] } = view;
  const users = usersOf(selected.filter((thing) => thing < 0));
  // Of a long path, the end is nearest to what was asked.
  const focus = [
    ...selected.filter((thing) => thing >= 0),
    ...path.toReversed(),
    ...users,
    ...lit.filter((thing) => thing >= 0).slice(0, MAX_FOCUS_NODES),
  ];
  const nodes = isSmall
    ? everyNode()
    : neighbourhood(focus.flatMap((node) => (node === INTRUDER ? [node, LISTENER] : [node])));
  if (drawn.key !== nodes.join()) draw(nodes);
  const agents = nodes.filter((node) => agentAt(node)).length;
  byId("graph-scope").textContent = isSmall
    ? ""
    : `${agents} of ${counted(page.agents.length, "agent")}, near ${focus.length ? "the selection" : "the start"}` +
      (page.edgeCount > allEdges.length
        ? `; ${counted(page.edgeCount - allEdges.length, "edge")} did not fit in the page`
        : "");

  const steps = new Set(path.slice(1).map((to, at) => `${path[at]} ${to === INTRUDER ? LISTENER : to}`));
  const isLit = (/** @type {Edge} */ [from, to, channels]) => {
    if (path.length) return steps.has(`${from} ${to}`) || (Math.min(from, to) < 0 && path.includes(Math.max(from, to)));
    const isOn = (/** @type {number} */ thing) => thing < 0 && channels !== null && itemsOf(channels).includes(thing);
    return selected.some(
      (thing) => isOn(thing) || (thing >= 0 && [from, to === LISTENER ? INTRUDER : to].includes(thing)),
    );
  };
  const chosen = nodesOf(selected);
  mark("selected-node", chosen);
  mark("lit-node", nodesOf([...lit, ...path, ...(path.length ? [] : users)]));
  mark(
    "lit-edge",
    drawn.edges.filter(([edge]) => isLit(edge)).map(([, element]) => element),
  );
  nodesOf(focus.slice(0, 1))[0]?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/**
 * The agents in whose text these variables stand.
 * @param {number[]} variables
 */
function usersOf(variables) {
  return placesOf(variables).flatMap((place) => {
    const agent = place.closest(".agent");
    return agent ? [Number(agent.getAttribute("data-thing"))] : [];
  });
}

function everyNode() {
  return inOrder(new Set([...page.agents.map((_, index) => index + 1), ...edgesAt.keys()]));
}

/** @param {number[]} focus */
function neighbourhood(focus) {
  const known = focus.filter((node) => edgesAt.has(node) || agentAt(node));
  const near = new Set([...new Set(known.length ? known : [1])].slice(0, MAX_FOCUS_NODES));
  // A set's iterator also yields what is added meanwhile, which makes this a breadth-first search.
  for (const node of near) {
    const others = (edgesAt.get(node) ?? []).map(([from, to]) => [from === node ? to : from, Number(from === node)]);
    for (const side of [0, 1]) {
      const fresh = others.filter(([other, isAfter]) => isAfter === side && !near.has(other)).slice(0, MAX_NEIGHBOURS);
      fresh.forEach(([other]) => near.size < MAX_NEAR_NODES && near.add(other));
    }
  }
  return inOrder(near);
}

/**
 * The layout starts from the first nodes, so the intruder and the agents in text order come before the hubs.
 * @param {Set<number>} nodes
 */
function inOrder(nodes) {
  return [...nodes].sort((left, right) => Number(left < 0) - Number(right < 0) || left - right);
}

/** @param {number[]} nodes */
function draw(nodes) {
  const placeOf = new Map(nodes.map((node, at) => [node, at]));
  const inner = nodes.flatMap((node) =>
    (edgesAt.get(node) ?? []).filter(([from, to]) => from === node && placeOf.has(to)),
  );
  const edges = isSmall ? inner : inner.slice(0, MAX_NEAR_EDGES);
  const faces = nodes.map((node) => faceOf(node, edges));
  const sizes = faces.map(({ text, tag }) => ({
    along: NODE_HEIGHT,
    across: CHARACTER_WIDTH * [...text].length + SMALL_CHARACTER_WIDTH * tag.length + 16,
  }));
  // A hub carries its own label, and the intruder meets an agent on every channel that it knows.
  const labels = edges.map(([from, to, , label]) =>
    Math.min(from, to) <= 0 || to === LISTENER ? "" : shortened(label),
  );
  const arrows = edges.map(([from, to], at) => ({
    from: Number(placeOf.get(from)),
    to: Number(placeOf.get(to)),
    label: { along: labels[at] ? 10 : 0, across: SMALL_CHARACTER_WIDTH * labels[at].length },
  }));
  const { nodes: boxes, routes, size } = layOut(sizes, arrows, { along: 12, across: 26 });
  // A flat drawing is stretched into the height that its pane has to spare, which parts its edges.
  const scale = Math.max(MIN_SCALE, Math.min(1, graphPane.clientWidth / size.across));
  const stretch = Math.max(1, Math.min(MAX_STRETCH, (graphPane.clientHeight / scale - 24) / size.along));
  [size, ...boxes, ...routes.flatMap(({ bends }) => bends)].forEach((place) => (place.along *= stretch));

  const edgeElements = edges.map((edge, at) => {
    const [from, to, channels] = edge;
    const { bends, label } = routes[at];
    const inner = bends.map(({ along, across }) => /** @type {[number, number]} */ ([across, along]));
    const points = [
      port(boxes[arrows[at].from], inner[0]),
      ...inner,
      port(boxes[arrows[at].to], inner[inner.length - 1]),
    ];
    const kind = channels === null ? "starts" : from === INTRUDER || to === LISTENER ? "exposed" : "meets";
    const names = channels === null ? [] : itemsOf(channels).slice(0, MAX_NEIGHBOURS);
    const element = svg(
      "g",
      { class: "edge", "data-peek": [from, to === LISTENER ? INTRUDER : to].filter((end) => end >= 0).join(" ") },
      names.length > 0 && svg("title", {}, `on ${names.map(textOf).join(", ")}`),
      svg("path", { d: curve(points), class: kind }),
      labels[at] && svg("text", { x: label.across, y: label.along }, labels[at]),
    );
    return /** @type {[Edge, Element]} */ ([edge, element]);
  });
  const nodeElements = faces.map((face, at) => drawNode(face, boxes[at]));
  const [width, height] = [size.across + 24, Math.max(size.along, 0) + 24];
  const style = `min-width:${MIN_SCALE * width}px;max-width:${width}px;min-height:${MIN_SCALE * height}px;max-height:${height}px`;
  graphPane.replaceChildren(
    svg(
      "svg",
      { viewBox: `-12 -12 ${width} ${height}`, style },
      edgeElements.map(([, element]) => element),
      nodeElements,
    ),
  );
  drawn = { key: nodes.join(), nodes: new Map(nodes.map((node, at) => [node, nodeElements[at]])), edges: edgeElements };
}

/**
 * What a node says, and what it stands for.
 * @param {number} node
 * @param {Edge[]} shown
 */
function faceOf(node, shown) {
  const own = edgesAt.get(node) ?? [];
  const hidden = own.length - shown.filter(([from, to]) => from === node || to === node).length;
  const more = hidden ? ` +${hidden}` : "";
  const hint = hidden ? `, with ${counted(hidden, "more edge")}` : "";
  if (node === INTRUDER || node === LISTENER) {
    const tag = (node === INTRUDER ? " sends" : " receives") + more;
    return { thing: INTRUDER, text: textOf(INTRUDER), tag, className: "intruder", title: `The intruder${hint}` };
  }
  if (node < 0) {
    const [, , channels, label] = own[0];
    const thing = itemsOf(Number(channels)).find((name) => variableAt(name));
    return { thing, text: shortened(label), tag: more, className: "hub", title: `The channel ${label}${hint}` };
  }
  const { text, state, copies, resource, line } = agentAt(node);
  const className = `${state} ${resource ? "resource" : ""}`;
  return {
    thing: node,
    text: shortened(text),
    tag: ` @${node} ${copies.replace(/^\d/, "×$&")}${more}`,
    className,
    title: `${text} at line ${line}${hint}`,
  };
}

/**
 * @param {ReturnType<typeof faceOf>} face
 * @param {import("./layout.js").Vertex} box
 */
function drawNode({ thing, text, tag, className, title }, { across, along, size }) {
  const [x, y] = [across - size.across / 2, along - NODE_HEIGHT / 2];
  return svg(
    "a",
    {
      class: `node ${className}`,
      href: thing !== undefined && addressOf({ kind: "thing", thing }),
      "data-peek": thing,
    },
    svg("title", {}, title),
    svg("rect", { x, y, width: size.across, height: NODE_HEIGHT }),
    svg("text", { x: across, y: along }, text, svg("tspan", {}, tag)),
  );
}

/**
 * Where an edge that goes to `bend` leaves `box`. Edges spread over its side, in the order of their bends.
 * @param {import("./layout.js").Vertex} box
 * @param {[number, number]} bend
 * @returns {[number, number]}
 */
function port({ across, along, size }, [x, y]) {
  const reach = size.across / 2 - 8;
  return [across + reach * Math.tanh((x - across) / reach), along + (Math.sign(y - along) * NODE_HEIGHT) / 2];
}

/** @param {string} text */
function shortened(text) {
  const characters = [...text];
  return characters.length > MAX_TEXT_LENGTH ? `${characters.slice(0, MAX_TEXT_LENGTH - 1).join("")}…` : text;
}
