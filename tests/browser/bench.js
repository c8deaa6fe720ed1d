// The browser's part of `cargo xtask bench page`. It prints its figures as JSON, and needs Linux for memory.
//
//   node tests/browser/bench.js LIBRARY WHEEL

import { give } from './harness.js';
import { measure, server } from './measure.js';

/** @typedef {import('playwright-core').Page} Page */

const [library, wheel] = process.argv.slice(2);

/**
 * Opens a file, and returns after how many seconds the page named its first images and showed the overview.
 * @param {Page} page
 * @param {string} file
 */
async function openOverview(page, file) {
  const start = performance.now();
  const secondsUntil = async (/** @type {string} */ selector) => {
    // Playwright's own waiting polls ever more slowly.
    await page.waitForFunction((wanted) => document.querySelector(wanted), selector, { polling: 20 });
    return (performance.now() - start) / 1000;
  };
  await give(page, file);
  return {
    first: await secondsUntil('.opening .found, .chart tbody tr'),
    overview: await secondsUntil('.chart tbody tr'),
  };
}

/**
 * The same, and goes on until every kernel for sm_120 is listed.
 * @param {Page} page
 * @param {string} file
 */
async function listKernels(page, file) {
  const times = await openOverview(page, file);
  await page.locator('.arch-picker button:text-is("sm_120")').click();
  const isReading = (/** @type {boolean} */ expected) =>
    Boolean(document.querySelector('.index-bar')?.textContent?.includes('sm_120:')) === expected;
  await page.waitForFunction(isReading, true, { polling: 20 });
  await page.waitForFunction(isReading, false, { polling: 100 });
  return times;
}

/**
 * Returns after how many seconds its SASS and its pseudo-code were shown.
 * @param {Page} page
 */
async function readLargestKernel(page) {
  await listKernels(page, library);
  await page.locator('.index-bar button').click();
  await page.locator('.filter').pressSequentially('scan', { delay: 100 });
  await page.locator('[role=columnheader] button:text-is("Code")').click();
  await page.locator('.function-table [aria-rowindex="2"]:has-text("3,705,216 B")').click();
  const start = performance.now();
  const panes = ['SASS', 'Pseudo-code'].map((name) =>
    page.getByRole('region', { name, exact: true }).getByRole('grid'),
  );
  for (const rows of panes) await rows.locator('.row').first().waitFor();
  const opening = (performance.now() - start) / 1000;
  for (const rows of panes) {
    await rows.hover();
    for (let turn = 0; turn < 40; turn++) {
      await page.mouse.wheel(0, turn < 20 ? 400 : 200_000);
      await page.waitForTimeout(50);
    }
    await rows.press('End');
    await rows.locator(`[aria-rowindex="${await rows.getAttribute('aria-rowcount')}"][aria-selected=true]`).waitFor();
  }
  return opening;
}

/**
 * The longest task of the page's main thread, in milliseconds of CPU time and by the clock.
 * @param {Buffer} trace
 */
function longestTask(trace) {
  /** @type {{name: string, pid: number, tid: number, dur?: number, tdur?: number, args?: {name?: string}}[]} */
  const events = JSON.parse(trace.toString()).traceEvents;
  const mains = new Set(events.filter(({ args }) => args?.name === 'CrRendererMain').map(({ tid }) => tid));
  const tasks = events.filter(({ name, tid }) => name.endsWith('RunTask') && mains.has(tid));
  if (tasks.length === 0) throw new Error('the trace holds no task');
  const longest = (/** @type {'dur' | 'tdur'} */ key) =>
    tasks.reduce((most, task) => Math.max(most, task[key] ?? 0), 0);
  return { taskCpuMs: longest('tdur') / 1000, taskMs: longest('dur') / 1000 };
}

try {
  const runs = [];
  for (let run = 0; run < 3; run++) runs.push(await measure((page) => listKernels(page, library)));
  const figures = {
    library: runs.sort((a, b) => a.overview - b.overview)[1],
    kernel: await measure(async (page, browser) => {
      await browser.startTracing(page, { categories: ['toplevel'] });
      const opening = await readLargestKernel(page);
      return { opening, ...longestTask(await browser.stopTracing()) };
    }),
    wheel: await measure((page) => listKernels(page, wheel)),
  };
  console.log(JSON.stringify(figures));
} finally {
  server.close();
}
