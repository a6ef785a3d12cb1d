// A verdict, and its run as a sequence chart that can be stepped through.

import { addressOf } from "./choice.js";
import { html, svg } from "./dom.js";
import { INTRUDER, page } from "./model.js";
import { aside, section } from "./sentences.js";

/** @typedef {import("./model.js").Run} Run */

/** A long run is shown this many steps at a time. */
const STEPS_IN_VIEW = 60;
const ROW_HEIGHT = 24;
const SIGNS = { proved: "✓", violated: "✗", unknown: "?" };

/** @param {import("./model.js").Verdict["status"]} status */
export function badge(status) {
  return html("span", { class: `badge ${status}` }, `${SIGNS[status]} ${status}`);
}

/**
 * Step 0 is the start, and the one after the last is the state that breaks the property.
 * @param {number} index
 * @param {number} step
 * @returns {import("./choice.js").Choice}
 */
export function stepChoice(index, step) {
  const run = page.verdicts[index].run;
  const last = run ? run.steps.length + Math.sign(run.outcome.length) : 0;
  return { kind: "verdict", index, step: Math.max(0, Math.min(step, last)) };
}

/**
 * @param {number} index
 * @param {number} step
 * @returns {import("./choice.js").View}
 */
export function verdictView(index, step) {
  const { property, status, reason, line, run } = page.verdicts[index];
  const events = !run || step < 1 ? [] : step > run.steps.length ? run.outcome : [run.steps[step - 1]];
  const selected = events.flatMap(({ ends }) => ends.map((end) => end.thing));
  const content = [
    html("p", { class: "lead" }, badge(status), " ", html("code", {}, property)),
    html("p", {}, reason),
    status === "unknown" && aside("The page gives assertions little time. pidl check --timeout gives them more."),
    run && section("A run that breaks it", ...run.given.map((given) => html("p", {}, given)), chart(index, run, step)),
  ];
  return { content, selected, lit: [], path: events.length === 1 ? selected : [], line: step ? null : line };
}

/**
 * @param {number} index
 * @param {Run} run
 * @param {number} current
 */
function chart(index, run, current) {
  const address = (/** @type {number} */ step) => addressOf(stepChoice(index, step));
  const button = (/** @type {string} */ text, /** @type {number} */ step) =>
    html(
      "a",
      { class: "button", href: address(step), "aria-disabled": address(step) === address(current) && "true" },
      text,
    );
  const row = (/** @type {import("./model.js").RunEvent} */ event, /** @type {number} */ step) => {
    const isOutcome = step > run.steps.length;
    const classes = [
      "event",
      isOutcome && "outcome",
      current > 0 && step > current && "future",
      !isOutcome && run.loopFrom !== null && step > run.loopFrom && "repeats",
    ];
    return html(
      "a",
      {
        class: classes.filter(Boolean).join(" "),
        href: address(step),
        "aria-current": step === current && "step",
        "data-peek": event.ends.map((end) => end.thing).join(" "),
      },
      html("div", {}, html("b", {}, isOutcome ? "⇒" : `${step}.`), " ", event.text),
      drawEvent(event.ends, run.lanes.length),
    );
  };

  const count = run.steps.length;
  const first = STEPS_IN_VIEW * Math.floor(Math.max(0, Math.min(current, count) - 1) / STEPS_IN_VIEW);
  const end = Math.min(first + STEPS_IN_VIEW, count);
  const rows = run.steps
    .slice(first, end)
    .flatMap((event, at) => [
      first + at === run.loopFrom && html("div", { class: "loop" }, "↻ The steps from here on can repeat for ever"),
      row(event, first + at + 1),
    ]);
  const place = current < 1 ? "At the start" : current > count ? "At the end" : `Step ${current} of ${count}`;
  return [
    html(
      "div",
      { class: "controls" },
      button("← Back", current - 1),
      button("Next →", current + 1),
      button("End", count + 1),
      html("span", {}, place),
    ),
    html(
      "div",
      { class: "chart", style: `--lanes:${run.lanes.length}` },
      html(
        "div",
        { class: "lanes" },
        run.lanes.map(({ title, thing }) =>
          html("code", { class: thing === INTRUDER && "intruder", "data-peek": thing, title }, title),
        ),
      ),
      first > 0 && button(`Steps up to ${first}`, first),
      rows,
      end < count ? button(`Steps from ${end + 1}`, end + 1) : run.outcome.map((event) => row(event, count + 1)),
    ),
    aside("A lane holds the instances of one resource, and a number tells them apart, as it does in names."),
  ];
}

/**
 * @param {import("./model.js").End[]} ends
 * @param {number} lanes
 */
function drawEvent(ends, lanes) {
  const y = ROW_HEIGHT / 2;
  // The two ends of a message within one lane stand on either side of it.
  const isInner = ends.length === 2 && ends[0].lane === ends[1].lane;
  const shares = ends.map(({ lane }, at) => (lane + 0.5 + (isInner ? 0.6 * at - 0.3 : 0)) / lanes);
  const [x1, x2] = shares.map((share) => `${100 * share}%`);
  const kind = ends.some((end) => end.thing === INTRUDER) ? "exposed" : "meets";
  // The arrow stops short of the disc at its head.
  const shift = `translate(${shares[0] < shares[1] ? -9 : 9} 0)`;
  const discs = ends.flatMap(({ instance }, at) => {
    const x = `${100 * shares[at]}%`;
    return [svg("circle", { cx: x, cy: y, r: 9 }), svg("text", { x, y }, String(instance ?? "•"))];
  });
  return svg(
    "svg",
    { width: "100%", height: ROW_HEIGHT, "aria-hidden": "true" },
    x2 && svg("line", { x1, x2, y1: y, y2: y, class: kind, transform: shift }),
    discs,
  );
}
