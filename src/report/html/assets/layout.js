// A layered drawing of a small directed graph, after Sugiyama, Tagawa and Toda (1981). It knows nothing of pidl.
//
// Layers follow one another *along* the drawing, and the nodes of a layer lie *across* it. Every edge has a
// bend in a layer of its own, which holds its label and keeps parallel edges apart.

/** @typedef {{ along: number, across: number }} Extent */
/** @typedef {{ from: number, to: number, label: Extent }} Arrow */
/**
 * @typedef {object} Vertex
 * @property {Extent} size
 * @property {number} along
 * @property {number} across
 * @property {Vertex[]} before
 * @property {Vertex[]} after
 */

const ORDERING_SWEEPS = 16;
const PLACING_SWEEPS = 40;

/**
 * Gives the centre of each node, the bends of each arrow from its tail to its head, and the size of it all.
 * @param {Extent[]} sizes
 * @param {Arrow[]} arrows None may lead from a node to itself.
 * @param {Extent} gap
 */
export function layOut(sizes, arrows, gap) {
  const { ranks, discovered } = ranked(sizes.length, arrows);
  /** @type {Vertex[][]} */
  const layers = Array.from({ length: 2 * Math.max(0, ...ranks) + 1 }, () => []);
  const add = (/** @type {Extent} */ size, /** @type {number} */ layer) => {
    /** @type {Vertex} */
    const vertex = { size, along: 0, across: layers[layer].length, before: [], after: [] };
    layers[layer].push(vertex);
    return vertex;
  };
  /** @type {Vertex[]} */
  const nodes = [];
  discovered.forEach((node) => (nodes[node] = add(sizes[node], 2 * ranks[node])));
  const routes = arrows.map(({ from, to, label }) => {
    const [upper, lower] = ranks[from] < ranks[to] ? [from, to] : [to, from];
    const bends = Array.from({ length: 2 * (ranks[lower] - ranks[upper]) - 1 }, (_, at) =>
      add(at === 0 ? label : { along: 0, across: 0 }, 2 * ranks[upper] + 1 + at),
    );
    [nodes[upper], ...bends, nodes[lower]].reduce((earlier, later) => {
      earlier.after.push(later);
      later.before.push(earlier);
      return later;
    });
    return { label: bends[0], bends: upper === from ? bends : bends.reverse() };
  });
  return { nodes, routes, size: placed(untangled(layers), gap) };
}

/**
 * Ranks the nodes so that only the arrows that close a cycle point backwards.
 * @param {number} count
 * @param {Arrow[]} arrows
 */
function ranked(count, arrows) {
  const all = Array.from({ length: count }, (_, node) => node);
  /** @type {Set<number>} */
  const discovered = new Set();
  /** @type {number[]} */
  const order = [];
  const visit = (/** @type {number} */ node) => {
    if (discovered.has(node)) return;
    discovered.add(node);
    arrows.forEach(({ from, to }) => from === node && visit(to));
    order.unshift(node);
  };
  // A cycle is cut where it is entered, so the search starts from what nothing leads to, the last of those first.
  [...all.filter((node) => !arrows.some(({ to }) => to === node)).reverse(), ...all].forEach(visit);

  const forward = arrows.map(({ from, to }) => (order.indexOf(from) < order.indexOf(to) ? [from, to] : [to, from]));
  const sources = all.map((node) => forward.filter(([, to]) => to === node).map(([from]) => from));
  const targets = all.map((node) => forward.filter(([from]) => from === node).map(([, to]) => to));
  const ranks = all.map(() => 0);
  order.forEach((node) => (ranks[node] = Math.max(0, ...sources[node].map((source) => ranks[source] + 1))));
  // Moving a node towards the side that has more of its arrows shortens them.
  for (const node of order.reverse().filter((node) => targets[node].length > sources[node].length)) {
    ranks[node] = Math.min(...targets[node].map((target) => ranks[target] - 1));
  }
  return { ranks, discovered };
}

/**
 * The order with the fewest crossings among those that sorting by neighbours passes through.
 * @param {Vertex[][]} layers
 */
function untangled(layers) {
  let best = { crossings: Infinity, layers };
  for (let sweep = 0; sweep < ORDERING_SWEEPS && best.crossings > 0; sweep++) {
    const side = sweep % 2 ? "after" : "before";
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      const wanted = new Map(layer.map((vertex) => [vertex, meanAcross(vertex[side]) ?? vertex.across]));
      // Ties go one way and then the other, or an order could never leave a poor start.
      if (sweep % 4 > 1) layer.reverse();
      layer.sort((left, right) => Number(wanted.get(left)) - Number(wanted.get(right)));
      layer.forEach((vertex, at) => (vertex.across = at));
    }
    const crossings = layers.reduce((sum, layer) => sum + crossingsAfter(layer), 0);
    if (crossings < best.crossings) best = { crossings, layers: layers.map((layer) => [...layer]) };
  }
  return best.layers;
}

/** @param {Vertex[]} layer */
function crossingsAfter(layer) {
  const ends = layer.flatMap(({ after }) => after.map((next) => next.across).sort((left, right) => left - right));
  let crossings = 0;
  ends.forEach((end, at) => {
    for (let earlier = 0; earlier < at; earlier++) crossings += Number(ends[earlier] > end);
  });
  return crossings;
}

/** @param {Vertex[]} vertices */
function meanAcross(vertices) {
  return vertices.length ? vertices.reduce((sum, vertex) => sum + vertex.across, 0) / vertices.length : undefined;
}

/**
 * Gives every vertex its place, from 0 on, and returns the size of the drawing.
 * @param {Vertex[][]} layers
 * @param {Extent} gap
 * @returns {Extent}
 */
function placed(layers, gap) {
  layers.forEach((layer) => pack(layer, () => 0, gap.across));
  for (let sweep = 0; sweep < PLACING_SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      pack(layer, (vertex) => meanAcross([...vertex.before, ...vertex.after]) ?? vertex.across, gap.across);
    }
  }
  const all = layers.flat();
  const start = Math.min(...all.map((vertex) => vertex.across - vertex.size.across / 2));
  all.forEach((vertex) => (vertex.across -= start));
  let along = -gap.along;
  for (const layer of layers) {
    const depth = Math.max(0, ...layer.map((vertex) => vertex.size.along));
    layer.forEach((vertex) => (vertex.along = along + gap.along + depth / 2));
    along += gap.along + depth;
  }
  return { along, across: Math.max(0, ...all.map((vertex) => vertex.across + vertex.size.across / 2)) };
}

/**
 * Puts each vertex as near to where it wants to be as their order allows, by pooling neighbours that collide.
 * @param {Vertex[]} layer
 * @param {(vertex: Vertex) => number} wanted
 * @param {number} gap
 */
function pack(layer, wanted, gap) {
  /** @type {{ sum: number, members: [Vertex, number][] }[]} */
  const pools = [];
  let end = 0;
  for (const vertex of layer) {
    const offset = end + vertex.size.across / 2;
    end += vertex.size.across + gap;
    /** @type {(typeof pools)[0]} */
    let pool = { sum: wanted(vertex) - offset, members: [[vertex, offset]] };
    for (let last; (last = pools.at(-1)) && last.sum / last.members.length > pool.sum / pool.members.length;) {
      pools.pop();
      last.sum += pool.sum;
      last.members.push(...pool.members);
      pool = last;
    }
    pools.push(pool);
  }
  for (const { sum, members } of pools) {
    members.forEach(([vertex, offset]) => (vertex.across = sum / members.length + offset));
  }
}

/**
 * A smooth SVG path through `points`: their Catmull-Rom spline.
 * @param {[number, number][]} points
 */
export function curve(points) {
  const handle = (/** @type {number} */ at, /** @type {number} */ side) => {
    const [before, after] = [points[at - 1] ?? points[at], points[at + 1] ?? points[at]];
    return points[at].map((value, axis) => value + (side * (after[axis] - before[axis])) / 6);
  };
  return points.map((point, at) => (at ? `C${handle(at - 1, 1)} ${handle(at, -1)} ${point}` : `M${point}`)).join("");
}
