// What every test of the site starts from: `visit` gives a page, and the rest finds things on it.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, afterEach } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { launchChromium, ROOT, serve } from './harness.js';

export { give, ROOT } from './harness.js';

/** @typedef {import('playwright-core').Page} Page */
/** @typedef {'Source' | 'PTX' | 'SASS' | 'TTIR' | 'TTGIR' | 'LLVM IR'} PaneName */

/** The tour's cubin for sm_90, and its two sources. */
export const TOUR = ['tour.sm_90.cubin', 'tour.cu', 'warp_math.cuh'].map((name) => `www/examples/tour/${name}`);

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 90_000);

/** @param {string} path From the repository's root. */
export const read = (path) => readFileSync(join(ROOT, path));

export const server = await serve();
const browser = await launchChromium();
/** @type {string[]} */
const errors = [];

afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(errors.splice(0), [], 'the page threw');
});

after(async () => {
  await browser.close();
  server.close();
});

/**
 * A page in a fresh browser profile. The test fails if it throws.
 * @param {import('playwright-core').BrowserContextOptions} options
 */
export async function blankPage(options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  page.on('pageerror', (error) => errors.push(error.message));
  return page;
}

/**
 * Opens the site.
 * @param {string} fragment Such as `#example=fp64&kernel=damp`.
 * @param {import('playwright-core').BrowserContextOptions} options
 */
export async function visit(fragment = '', options = {}) {
  const page = await blankPage(options);
  await page.goto(server.url + fragment);
  await page.locator('.app').waitFor();
  return page;
}

/**
 * @param {Page} page
 * @param {PaneName} name
 */
export function pane(page, name) {
  return page.getByRole('region', { name, exact: true });
}

/**
 * The row with this line number, or in SASS this offset in hexadecimal.
 * @param {Page} page
 * @param {PaneName} name
 * @param {number | string} number
 */
export function row(page, name, number) {
  return pane(page, name)
    .getByRole('row')
    .filter({ has: page.locator('.number').getByText(String(number), { exact: true }) });
}

/**
 * The text of each selected row that is drawn.
 * @param {Page} page
 * @param {PaneName} name
 */
export async function selected(page, name) {
  const texts = await pane(page, name).locator('[aria-selected=true] .text').allTextContents();
  return texts.map((text) => text.trim());
}

/**
 * Waits until the selected rows of a pane, one a line, match.
 * @param {Page} page
 * @param {PaneName} name
 * @param {RegExp} pattern
 */
export function selects(page, name, pattern) {
  return eventually(async () => assert.match((await selected(page, name)).join('\n'), pattern));
}

/**
 * @param {Page} page
 * @param {string} name The start of the kernel's name.
 */
export async function openKernel(page, name) {
  // Beside an open kernel, the list drops down from its filter.
  await page.getByRole('searchbox').focus();
  await page
    .getByRole('listbox')
    .getByRole('option', { name: new RegExp(`^${name}\\b`) })
    .first()
    .click();
  await page.getByRole('heading', { level: 1, name: new RegExp(`^${name}\\b`) }).waitFor();
}

/**
 * Writes a folder named `project` that lasts as long as the test, and returns its path.
 * @param {import('node:test').TestContext} test
 * @param {Record<string, string | Buffer>} files Contents by path.
 */
export async function makeFolder(test, files) {
  const parent = await mkdtemp(join(tmpdir(), 'cubinscope-'));
  test.after(() => rm(parent, { recursive: true }));
  const folder = join(parent, 'project');
  await mkdir(folder);
  for (const [path, contents] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), contents);
  }
  return folder;
}

/**
 * Opens a folder through the file dialog.
 * @param {import('node:test').TestContext} test
 * @param {Page} page
 * @param {Record<string, string | Buffer>} files Contents by path.
 */
export async function giveFolder(test, page, files) {
  const folder = await makeFolder(test, files);
  const dialog = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Open folder' }).click();
  await (await dialog).setFiles(folder);
}

/**
 * Drags files or folders from the desktop, and lets go on the words of a drop target.
 * @param {Page} page
 * @param {RegExp} words
 * @param {string[]} files Absolute paths.
 */
export async function drop(page, words, ...files) {
  const browser = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  /** @type {(type: any, at: {x: number, y: number}) => Promise<unknown>} */
  const drag = (type, at) => browser.send('Input.dispatchDragEvent', { type, data, ...at });
  await drag('dragEnter', { x: 200, y: 200 });
  await drag('dragOver', { x: 200, y: 200 });
  const box = await page.locator('.drop-targets').getByText(words).boundingBox();
  assert.ok(box);
  const middle = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  // The first move to another element only enters it.
  for (const type of ['dragOver', 'dragOver', 'drop']) await drag(type, middle);
}

/**
 * Repeats assertions until they hold, since the page answers in its own time.
 * @param {() => Promise<unknown>} check
 */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await setTimeout(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
