// The main paths in a stock Firefox. Playwright drives only a patched one, so this uses Puppeteer.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import puppeteer from 'puppeteer-core';
import { findProgram, ROOT, serve } from './harness.js';

const executablePath = process.env.FIREFOX ?? findProgram(['firefox', 'firefox-esr']);
const skip = !executablePath && 'install Firefox, or set FIREFOX to its path';
const timeout = 120_000;

/** @param {import('node:test').TestContext} context */
async function start(context) {
  const server = await serve();
  context.after(server.close);
  const extraPrefsFirefox = { 'network.dns.disabled': true };
  const browser = await puppeteer.launch({ browser: 'firefox', executablePath, extraPrefsFirefox, timeout });
  context.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(timeout);
  await page.setViewport({ width: 1440, height: 900 });

  /**
   * Waits for an element that holds some text, in the widget if the page has one.
   * @param {string} selector
   * @param {string} text
   */
  const find = async (selector, text) => {
    const search = (/** @type {string} */ selector, /** @type {string} */ text) =>
      [...(document.querySelector('cubin-scope')?.shadowRoot ?? document).querySelectorAll(selector)].find((element) =>
        element.textContent?.includes(text),
      );
    const found = await page.waitForFunction(search, { polling: 100 }, selector, text);
    return /** @type {import('puppeteer-core').ElementHandle} */ (found);
  };
  return { server, page, find };
}

test('Firefox opens a file, ties the panes together, scrolls and sends nothing', { skip }, async (context) => {
  const { server, page, find } = await start(context);
  const give = async (/** @type {string} */ path) =>
    (await page.waitForSelector('input[type=file]'))?.uploadFile(join(ROOT, path));

  await page.goto(server.url);
  await give('tests/fixtures/inputs/libpair.so');
  await find('[role=option]', 'reverse');
  await give('www/examples/tour/tour.sm_90.cubin');
  await (await find('[role=option]', 'damp')).click();
  await find('.source .wanted', 'tour.cu');
  await give('www/examples/tour/tour.cu');
  await (await find('.source .literal', '0.97')).click();
  await find('.sass [aria-selected=true]', 'DFMA');
  await find('.ptx [aria-selected=true]', 'fma.rn.f64');

  await give('tests/fixtures/inputs/hip.o');
  await find('[role=alert]', 'AMD HIP');
  await (await find('.sass .opcode', 'ISETP')).click();
  await find('.source [aria-selected=true]', 'if (i < n)');

  await page.keyboard.press('/');
  await (await find('[role=option]', 'spill')).click();
  await find('.sass .opcode', 'STL');
  await page.keyboard.press('3');
  await page.keyboard.press('End');
  assert.ok(await (await find('.sass [aria-selected=true] .opcode', 'NOP')).isIntersectingViewport());

  const own = ['GET ', 'GET cubinscope.css', 'GET cubinscope.js', 'GET icon.svg'];
  assert.deepEqual(
    server.requests.filter((request) => !own.includes(request)),
    [],
  );
});

test('Firefox shows findings, a profile, a comparison and the widget', { skip }, async (context) => {
  const { server, page, find } = await start(context);
  await page.goto(server.url);
  for (const [question, selector, text] of [
    ['Why does this spill?', '.drawer', '32 registers'],
    ['Which line is hot?', '.sass [aria-selected=true]', 'LDS'],
    ['What did my fix do?', '.aligned-row', 'R'],
  ]) {
    await (await find('.welcome a', question)).click();
    await find(selector, text);
    await (await find('.brand', 'cubinscope')).click();
  }

  await page.goto(`${server.url}docs/widget.html`);
  await (await page.$('cubin-scope'))?.scrollIntoView();
  await find('.sass [aria-selected=true]', 'SHFL');
  await (await find('.source .number', '75')).click();
  await find('.sass [aria-selected=true]', 'REDG');
});
