// Sentences, with a link for everything that they mention.

import { addressOf, choiceAfter, currentChoice } from "./choice.js";
import { counted, html, withMore } from "./dom.js";
import { agentAt, page, textOf, variableAt } from "./model.js";

/** @typedef {import("./model.js").Thing} Thing */
/** @typedef {import("./model.js").Sentence} Sentence */

const LISTED_AT_FIRST = 12;
const STEPS_AT_FIRST = 30;

/**
 * @param {Thing} thing
 * @param {import("./choice.js").Choice} [choice] Where it leads, if not to the thing itself.
 */
export function link(thing, choice = { kind: "thing", thing }) {
  const common = { href: addressOf(choice), "data-peek": thing };
  if (thing <= 0) return html("a", { ...common, class: `mention ${variableAt(thing).kind}` }, textOf(thing));
  const { state, line, text } = agentAt(thing);
  return html(
    "a",
    { ...common, class: `mention agent ${state}`, "data-tag": `@${thing}`, title: `line ${line}` },
    text,
  );
}

/** @param {Sentence} sentence */
export function words([template, parts]) {
  const pieces = page.templates[template].split(/(`\{\}`|\{\})/);
  return pieces.flatMap((piece, at) => {
    if (at % 2 === 0) return [piece];
    const part = parts[(at - 1) / 2];
    if (typeof part === "string") return [piece === "{}" ? part : html("code", { class: "formula" }, part)];
    return typeof part === "number" ? [onward(part)] : listed(...page.lists[part[0]], onward);
  });
}

/**
 * A link that leads where a click on the same thing in the source would.
 * @param {Thing} thing
 */
function onward(thing) {
  const earlier = currentChoice();
  return link(thing, earlier.kind === "thing" ? choiceAfter(earlier, thing) : undefined);
}

/**
 * @param {Thing[]} things
 * @param {number} total More than their number, if the page does not hold them all.
 * @param {(thing: Thing) => Node} show
 */
export function listed(things, total, show) {
  const shown = withMore(html("span", { class: "list" }), things, LISTED_AT_FIRST, (thing) =>
    html("span", {}, show(thing)),
  );
  return total > things.length ? [...shown, ` and ${counted(total - things.length, "other")}`] : shown;
}

/**
 * The first sentence is the answer in short.
 * @param {Sentence[]} sentences
 */
export function facts(sentences) {
  return sentences.map((sentence, at) => html("p", { class: at === 0 && "lead" }, words(sentence)));
}

/**
 * @param {Sentence[]} sentences
 * @param {number} cycle How many of the first may repeat.
 */
export function steps(sentences, cycle = 0) {
  return withMore(html("ol", { class: "steps" }), sentences, STEPS_AT_FIRST, (sentence, at) =>
    html("li", { class: at < cycle && "repeats" }, words(sentence)),
  );
}

/**
 * @param {string} title
 * @param {(import("./dom.js").Child | import("./dom.js").Child[])[]} content
 */
export function section(title, ...content) {
  return html("section", {}, html("h3", {}, title), ...content);
}

/** @param {(import("./dom.js").Child | import("./dom.js").Child[])[]} content */
export function aside(...content) {
  return html("p", { class: "aside" }, ...content);
}
