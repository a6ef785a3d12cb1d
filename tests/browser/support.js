// Opens reports in headless Chromium. A console error or a network request fails the test that caused it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const project = fileURLToPath(new URL("../..", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "pidl-page-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM || undefined });
let reports = 0;

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** @param {string[]} commandLine */
export function pidl(...commandLine) {
  return execFileSync(join(project, "target/debug/pidl"), commandLine, { encoding: "utf8", stdio: "pipe" });
}

/** @param {string} name */
export function example(name) {
  return join(project, "examples", `${name}.pi`);
}

/**
 * Writes a scratch file, and gives its path.
 * @param {string} name
 * @param {string} text
 */
export function file(name, text) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

/**
 * Analyses a system, and runs `story` on its page.
 * @param {string[]} commandLine The file, and any flags.
 * @param {(page: Page) => Promise<void>} story
 */
export async function onPage(commandLine, story) {
  const report = join(folder, `${++reports}.html`);
  pidl("analyze", ...commandLine, "-o", report);
  const address = pathToFileURL(report).href;
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  /** @type {string[]} */
  const problems = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(String(error.stack)));
  page.on("dialog", (dialog) => problems.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(address) || problems.push(`a request: ${request.url()}`));
  try {
    await page.goto(address);
    await story(page);
  } finally {
    await page.close();
    assert.deepEqual(problems, []);
  }
}

/**
 * Does something that changes the selection, and waits until the page has shown that.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
export async function selecting(page, action) {
  const earlier = await page.locator("#panel > div").elementHandle();
  await action();
  await page.waitForFunction((element) => !element?.isConnected, earlier);
}

/**
 * Clicks the first element that fits `selector` and has exactly this text.
 * @param {Page} page
 * @param {string} selector
 * @param {string} text
 */
export function click(page, selector, text) {
  const exactly = new RegExp(`^${text.replace(/[^\w\s]/g, "\\$&")}$`);
  return selecting(page, () =>
    page
      .locator(selector, { hasText: exactly })
      .first()
      .click({ position: { x: 3, y: 8 } }),
  );
}

/**
 * The different texts of the elements that fit `selector`, sorted.
 * @param {Page} page
 * @param {string} selector
 */
export async function texts(page, selector) {
  return [...new Set(await page.locator(selector).allTextContents())].sort();
}

/** @param {Page} page */
export async function panelText(page) {
  return (await page.locator("#panel").textContent()) ?? "";
}

/** @param {Page} page */
export function fragment(page) {
  return page.evaluate(() => decodeURIComponent(location.hash));
}
