// Shows whatever the URL fragment selects. Everything else only changes the fragment.

import { agentView, flowView, variableView } from "./answers.js";
import { addressOf, currentChoice, select } from "./choice.js";
import { byId, html, mark, svg, targetOf } from "./dom.js";
import { nodesOf, showInGraph } from "./graph.js";
import { findingView, overview, summary } from "./overview.js";
import { stepChoice, verdictView } from "./run.js";
import { wireSearch } from "./search.js";
import { placesOf, showInSource, wireSource } from "./source.js";

const panel = byId("panel");

/** @param {import("./choice.js").Choice} choice */
function viewOf(choice) {
  switch (choice.kind) {
    case "overview":
      return overview(choice.section);
    case "thing":
      return choice.thing > 0 ? agentView(choice.thing) : variableView(choice.thing);
    case "flow":
      return flowView(choice.name, choice.variable);
    case "verdict":
      return verdictView(choice.index, choice.step);
    case "finding":
      return findingView(choice.index);
  }
}

function show() {
  const choice = currentChoice();
  const view = viewOf(choice);
  const [isFromSource, isFromPanel] = [byId("source"), panel].map((pane) => pane.contains(document.activeElement));
  panel.replaceChildren(html("div", {}, view.content));
  const step = panel.querySelector("[aria-current]");
  if (step) step.scrollIntoView({ block: "nearest" });
  else panel.scrollTo(0, 0);
  if (isFromPanel) panel.focus();
  mark("peeked", []);
  showInSource(view, !isFromSource || choice.kind === "overview");
  showInGraph(view);
}

/**
 * Lights what the element under the pointer, or with the focus, refers to.
 * @param {Event} event
 */
function peek(event) {
  const element = targetOf(event, "[data-peek], #source .agent");
  const things = (element?.getAttribute("data-peek") ?? element?.getAttribute("data-thing"))?.split(" ").map(Number);
  mark("peeked", things ? [...placesOf(things), ...nodesOf(things)] : []);
}

/** @param {KeyboardEvent} event */
function onShortcut(event) {
  if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
  const choice = currentChoice();
  const stride = event.key === "ArrowRight" ? 1 : event.key === "ArrowLeft" ? -1 : 0;
  if (event.key === "/") byId("search").focus();
  else if (event.key === "s") byId("source").focus();
  else if (event.key === "Escape") select({ kind: "overview", section: "" });
  else if (stride && choice.kind === "verdict")
    location.replace(addressOf(stepChoice(choice.index, choice.step + stride)));
  else return;
  event.preventDefault();
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function switchGraphSize() {
  byId("enlarge").ariaPressed = String(document.body.classList.toggle("large-graph"));
}

/** The arrowheads that the styles of every drawing refer to. */
function arrowheads() {
  const shapes = {
    meets: "M0,0L8,3.5L0,7Z",
    starts: "M1,0L8,3.5L1,7",
    exposed: "M0,3.5L4,0L8,3.5L4,7Z",
    lit: "M0,0L8,3.5L0,7Z",
  };
  const frame = { markerWidth: 9, markerHeight: 8, refX: 8, refY: 3.5, orient: "auto", markerUnits: "userSpaceOnUse" };
  const heads = Object.entries(shapes).map(([kind, d]) =>
    svg("marker", { id: `${kind}-head`, ...frame }, svg("path", { d })),
  );
  return svg("svg", { id: "arrowheads", "aria-hidden": "true" }, heads);
}

document.body.append(arrowheads());
byId("summary").append(...summary());
byId("theme").addEventListener("click", switchTheme);
byId("enlarge").addEventListener("click", switchGraphSize);
wireSource();
wireSearch();
document.addEventListener("mouseover", peek);
document.addEventListener("focusin", peek);
document.addEventListener("keydown", onShortcut);
addEventListener("hashchange", show);
show();
