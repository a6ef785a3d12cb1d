import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { click, example, file, fragment, onPage, panelText, pidl, selecting, texts } from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

const goTo = (/** @type {Page} */ page, /** @type {string} */ address) =>
  selecting(page, () => page.evaluate((hash) => (location.hash = hash), address));
const press = (/** @type {Page} */ page, /** @type {string} */ key) => selecting(page, () => page.keyboard.press(key));
const sourceText = async (/** @type {Page} */ page) =>
  (await page.locator(".passage > div").allTextContents()).join("\n");

test("ftp: (# request) reaches rep, within one client's instance", () =>
  onPage([example("ftp")], async (page) => {
    await click(page, "#source .restriction", "request");
    assert.deepEqual(await texts(page, "#source .lit"), ["data", "rep"]);

    await click(page, "#source .lit", "rep");
    assert.equal(await fragment(page), "#request->rep");
    assert.deepEqual(await page.locator(".formula").allTextContents(), [
      "(1,16)(1,5)*(2,4)(6,3)((2,12)(6,3))*",
      "(1,16)(1,5)*",
      "thread = name, counting (1,5)",
    ]);
    assert.equal(await page.locator(".automaton svg").count(), 2);
    assert.equal(await page.locator(".lit-edge").count(), 2);

    for (const letter of [".formula .letter", ".automaton .letter"]) {
      await page.locator("h1").hover();
      await page.locator(letter, { hasText: "(6,3)" }).first().hover();
      assert.deepEqual(await texts(page, "#source .peeked"), ["*server?[email,data]", "server![address,request]"]);
    }
  }));

test("ftp: a variable leads back to its names, and an agent to its invariant", () =>
  onPage([example("ftp")], async (page) => {
    await click(page, "#source .parameter", "email");
    assert.deepEqual(await texts(page, "#source .lit"), ["address"]);
    await click(page, "#source .lit", "address");
    assert.equal(await fragment(page), "#address->email");

    await click(page, "#source .agent", "deal![data]");
    assert.match(
      await panelText(page),
      /At most 3 copies.*deal!\[data\] \+ port!\[\] ≤ 3.*request.*send to deal\?\[rep\]/,
    );
    assert.match((await texts(page, ".selected-node text"))[0], /^deal!\[data\]/);

    await selecting(page, () => page.locator(".node", { hasText: "email![rep]" }).click());
    assert.deepEqual(await texts(page, "#source .selected"), ["email![rep]"]);
    assert.match(await panelText(page), /email and rep always come from the same instance/);
  }));

test("wrong token ring: (# right) escapes, and crit![] has no bound", () =>
  onPage([example("token-ring-wrong")], async (page) => {
    await click(page, "#source .restriction", "right");
    assert.ok((await texts(page, "#source-pane .lit")).includes("(Intruder)"));
    await click(page, "#intruder", "(Intruder)");
    assert.match(await panelText(page), /right may escape.*make!\[right\] sends it on make.*Markers/);
    assert.equal(await page.locator(".lit-edge .exposed").count(), 1);

    await press(page, "Escape");
    await click(page, "#intruder", "(Intruder)");
    await click(page, "#source .lit", "left");
    assert.match(await panelText(page), /makes may reach left.*\(0,0\)\*\(1,0\)/);

    const crit = page.locator("#source .agent", { hasText: "crit![]" });
    const colour = await crit.evaluate((agent) => getComputedStyle(agent).backgroundColor);
    const [red, green, blue] = (colour.match(/\d+/g) ?? []).map(Number);
    assert.ok(red > green && green > blue + 20, `${colour} is not orange`);
    assert.match(await crit.evaluate((agent) => getComputedStyle(agent, "::after").content), /@9 ×0\.\.∞/);
    await click(page, "#source .agent", "crit![]");
    assert.match(await panelText(page), /a warning, not a proof.*What may pump it.*Intruder/);
  }));

test("the page has the sentences of pidl explain", () =>
  onPage([example("ftp-wrong")], async (page) => {
    const plain = (/** @type {string} */ text) => text.replace(/ \(@\d+\)|@\d+|\s/g, "");
    for (const subject of ["request->rep", "address", "data", "@8", "@11", "@5"]) {
      await goTo(page, subject);
      const shown = plain(await panelText(page));
      const lines = pidl("explain", example("ftp-wrong"), subject).split("\n");
      for (const line of lines.filter((line) => !line.includes("│"))) {
        const sentence = plain(line.replace(/^ *(\d+\.|thread:|name:)|:$/, ""));
        assert.ok(shown.includes(sentence), `${subject}: the page lacks "${line}"`);
      }
    }
  }));

test("a run can be stepped through beside the source", () => {
  const text = "(# a)(*a?[x]seen![x] | open?[y]a![y])\nassert count(a![y]) <= 1;\nassert unreachable(seen![x]);\n";
  return onPage([file("run.pi", text)], async (page) => {
    assert.deepEqual(await texts(page, "#summary .proved, #summary .violated"), ["1 proved", "1 violated"]);
    await click(page, "#source .assertion", "unreachable(seen![x])");
    assert.deepEqual(await texts(page, ".lanes code"), ["(Intruder)", "*a?[x]", "top level"]);
    await click(page, ".controls a", "Next →");
    assert.deepEqual(await texts(page, "#source-pane .selected"), ["(Intruder)", "open?[y]"]);
    await press(page, "ArrowRight");
    assert.deepEqual(await texts(page, "#source .selected"), ["*a?[x]", "a![y]"]);
    await press(page, "ArrowRight");
    assert.deepEqual(await texts(page, "#source .selected"), ["seen![x]"]);
    assert.equal(await fragment(page), "#/assertion/2/3");
  });
});

test("search, the keyboard, the address and the theme", () =>
  onPage([example("ftp")], async (page) => {
    await page.keyboard.press("/");
    await page.keyboard.type("reque");
    await press(page, "Enter");
    assert.equal(await fragment(page), "#request");

    for (const key of ["s", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
    await press(page, "Enter");
    await page.reload();
    assert.deepEqual(await texts(page, "#source .selected"), ["server"]);
    await selecting(page, () => page.goBack());
    assert.deepEqual(await texts(page, "#source .selected"), ["request"]);
    for (const stale of ["gone->rep", "@99", "%", "/assertion/9"]) {
      await goTo(page, stale);
      assert.match(await panelText(page), /How to read this page/);
    }

    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await paper();
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await paper(), light);
    await page.locator("#theme").click();
    assert.equal(await paper(), light);
  }));

test("a user's text stays text", () => {
  const attack = `</script><img src=x onerror=alert(1)><!-- "'&amp; {data}`;
  const text = `/* ${attack} */\n(# a', unused)(a'![a'] | a'?[x]0)`;
  const path = file(`${attack}.pi`, text);
  const literal = JSON.stringify(attack);
  const rules = `// ${attack}\n.decl said(text: symbol)\n.output said\nsaid(${literal}).
    finding(agent, "warning", "odd", ${literal}) :- sender(agent, _, _, _).`;
  return onPage([path, "--rules", file("say.dl", rules)], async (page) => {
    assert.deepEqual(await texts(page, "#panel td"), [attack]);
    await selecting(page, () => page.locator(".rows a", { hasText: attack }).click());
    assert.deepEqual(await texts(page, ".lead"), [`warning: ${attack}`]);
    assert.equal(await page.locator(".current-line").getAttribute("data-line"), "2");
    assert.equal(await sourceText(page), text);
    assert.equal(await page.locator("h1").textContent(), path);
    await goTo(page, "a'->x");
    assert.match(await panelText(page), /A name of a' may reach x/);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("every selection shows, in every notation, and nothing that lowering added does", async () => {
  const systems = [
    "def A[x] = tau.(# n)(x![n] | A[x]);\ndef B[] = 0;\n(# c, d)(A[c] | *(c?[y][y=d]out![y] | 0) | d?[]d![])",
    "new s.(S[s] | C[s])\nS[s] := s(x).νd.(S[s] | x<d>)\nC[s] := τ.new m.(s<m> | m(y).C[s])",
    "P(a) = $k. a'<k>. P(a)\n$c.(P(c) | c(x).pub'<x>.0)",
    "0",
  ];
  for (const text of systems) {
    const path = file("notation.pi", text);
    const { agents } = JSON.parse(pidl("analyze", path, "--format", "json"));
    await onPage([path], async (page) => {
      assert.equal(await sourceText(page), readFileSync(path, "utf8"));
      assert.equal(await page.locator("#source .agent").count(), agents.length);
      assert.equal(await page.locator(".node:not(.intruder, .hub)").count(), agents.length);
      const addresses = new Set(["#/"]);
      for (const address of addresses) {
        await goTo(page, address);
        assert.doesNotMatch(await panelText(page), /undefined|NaN|\{\}/);
        const links = await page.locator("a[href]").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
        links.forEach((link) => link && link !== "#" && addresses.add(link));
      }
      assert.ok(addresses.size > agents.length);
    });
  }
});

test("a large system shows the neighbourhood of the selection, and says what it cannot hold", () => {
  const pairs = Array.from({ length: 300 }, (_, k) => `*go?[](# m${k})bus![m${k}] | *bus?[y${k}]0`);
  return onPage([file("bus.pi", `(# bus, go)(go![]\n| ${pairs.join("\n| ")})`)], async (page) => {
    await goTo(page, "m299");
    assert.ok(await page.locator("#source .selected").first().isVisible());
    assert.ok((await page.locator(".node").count()) < 30);
    assert.equal(await page.locator(".node.lit-node", { hasText: "bus![m299]" }).count(), 1);
    await click(page, "#source .lit", "y299");
    assert.match(await panelText(page), /m299 may reach y299.*pidl explain .* 'm299 -> y299'/);
  });
});
