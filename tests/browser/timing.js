// Times how long reports take to open and to answer a selection: node tests/browser/timing.js REPORT.html...

import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const SAMPLES = 40;

/** Runs in the page. Clicks things all through the source, and times each until the next frame is drawn. */
async function timeClicks(/** @type {number} */ samples) {
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const things = [...document.querySelectorAll("#source .agent, #source [data-thing^='-']:not(.channel)")];
  const times = [];
  for (let sample = 0; sample < samples; sample++) {
    const start = performance.now();
    const thing = things[Math.floor((sample * things.length) / samples)];
    thing.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    await new Promise((done) => setTimeout(done));
    await drawn();
    times.push(performance.now() - start);
    await drawn();
  }
  return times.sort((left, right) => left - right);
}

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM || undefined });
for (const report of process.argv.slice(2)) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(pathToFileURL(report).href);
  const opened = await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => done(performance.now()))));
  const clicks = await page.evaluate(timeClicks, SAMPLES);
  const [open, median, slowest] = [opened, clicks[SAMPLES / 2], clicks[SAMPLES - 1]].map(Math.round);
  const size = (statSync(report).size / 1e6).toFixed(1);
  console.log(`${report}: ${size} MB, opens in ${open} ms, a click takes ${median} ms (slowest ${slowest} ms)`);
  await page.close();
}
await browser.close();
