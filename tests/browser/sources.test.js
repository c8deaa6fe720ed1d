// Finding the text that a binary's paths mean.

import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  drop,
  eventually,
  give,
  giveFolder,
  makeFolder,
  openKernel,
  pane,
  read,
  row,
  selected,
  selects,
  TOUR,
  visit,
} from './site.js';

const [CUBIN, SOURCE] = TOUR;
const OTHER_BUILD = 'tests/fixtures/cubins/tour.sm_80.cubin';
const TEXT = read(SOURCE).toString();
const LINE_19 = 'x[i] = x[i] * 0.97 + 0.1;';

/**
 * @param {import('playwright-core').Page} page
 * @param {string} expected
 */
function expectLine19(page, expected) {
  return eventually(async () => assert.deepEqual(await selected(page, 'Source'), [expected]));
}

async function dampWithoutSource() {
  const page = await visit();
  await give(page, CUBIN);
  await openKernel(page, 'damp');
  await row(page, 'Source', 19).click();
  return page;
}

test('line numbers work without the text, which can come later', async () => {
  const page = await dampWithoutSource();
  await pane(page, 'Source')
    .getByRole('listitem')
    .filter({ hasText: /\/tour\.cu/ })
    .waitFor();
  await eventually(async () => assert.match((await selected(page, 'SASS')).join(), /DFMA/));
  await give(page, SOURCE);
  await expectLine19(page, LINE_19);
});

test('a source alone says how to compile it, and waits for its binary', async () => {
  const page = await visit();
  await give(page, SOURCE);
  await page.getByText(/nvcc -cubin -lineinfo/).waitFor();
  await give(page, CUBIN);
  await openKernel(page, 'damp');
  await row(page, 'Source', 19).click();
  await expectLine19(page, LINE_19);
});

test('a source keeps its lines however it was saved', async () => {
  const page = await dampWithoutSource();
  const withComment = (/** @type {string} */ comment) => TEXT.replace(LINE_19, `${LINE_19} // ${comment}`);
  /** @type {[string, string, Buffer][]} */
  const variants = [
    ['TOUR.CU', 'größe', Buffer.from(`\ufeff${withComment('größe').replaceAll('\n', '\r\n')}`)],
    ['tour.cu', '上', Buffer.from(`\ufeff${withComment('上')}`, 'utf16le')],
    ['tour.cu', '<img src=x onerror=alert(1)>', Buffer.from(withComment('<img src=x onerror=alert(1)>'))],
  ];
  for (const [name, comment, buffer] of variants) {
    await give(page, { name, buffer });
    await expectLine19(page, `${LINE_19} // ${comment}`);
  }
});

test('a source that is too short gets a warning, and any file can take its place', async () => {
  const page = await dampWithoutSource();
  await give(page, { name: 'tour.cu', buffer: Buffer.from(TEXT.split('\n').slice(0, 10).join('\n')) });
  await pane(page, 'Source')
    .getByRole('alert')
    .filter({ hasText: /has 10 lines.*line 20/ })
    .waitFor();
  const dialog = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Choose file' }).click();
  await (await dialog).setFiles({ name: 'renamed.txt', mimeType: 'text/plain', buffer: Buffer.from(TEXT) });
  await expectLine19(page, LINE_19);
});

test('of two files that match equally well, the user chooses', async (context) => {
  const page = await dampWithoutSource();
  await giveFolder(context, page, { 'old/tour.cu': TEXT.replace('0.97', '0.5'), 'new/tour.cu': TEXT });
  await page.getByText('Several files match equally well').waitFor();
  await page.getByRole('button', { name: /new\/tour\.cu$/ }).click();
  await expectLine19(page, LINE_19);
});

test('bad bytes move no line, and bring a menu of encodings', async () => {
  const page = await dampWithoutSource();
  await give(page, SOURCE);
  await expectLine19(page, LINE_19);
  const menu = page.getByLabel('Encoding');
  assert.equal(await menu.count(), 0);
  const buffer = Buffer.from(TEXT.replace(LINE_19, `${LINE_19} // \xcf\xdf\xb3\xcc\xbf\xe9`), 'latin1');
  await give(page, { name: 'tour.cu', buffer });
  await selects(page, 'Source', /0\.1; \/\/ .*\ufffd/);
  await menu.selectOption('gbk');
  await expectLine19(page, `${LINE_19} // 线程块`);
  assert.match(page.url(), /encoding=gbk/);

  await menu.selectOption('utf-8');
  await give(page, { name: 'tour.cu', buffer: Buffer.from(TEXT, 'utf16le') });
  await page.getByText('UTF-16 without a byte-order mark').waitFor();
  await menu.selectOption('utf-16le');
  await expectLine19(page, LINE_19);
});

test('a rebuilt folder brings its new build, unless it is dropped for its sources only', async (context) => {
  const folder = await makeFolder(context, { 'a.cubin': read(CUBIN), 'tour.cu': TEXT });
  const page = await visit();
  await drop(page, /^Drop to open/, folder);
  await openKernel(page, 'damp');
  await row(page, 'Source', 19).click();
  await writeFile(join(folder, 'a.cubin'), read(OTHER_BUILD));
  await writeFile(join(folder, 'tour.cu'), TEXT.replace('0.97', '0.98'));
  await drop(page, /^Drop here to open/, folder);
  await selects(page, 'Source', /0\.98/);
  await page.locator('.facts').getByText('sm_80').waitFor();

  const other = await makeFolder(context, { 'a.cubin': read(CUBIN), 'tour.cu': TEXT });
  await drop(page, /sources only/, other);
  await selects(page, 'Source', /0\.97/);
  assert.ok(await page.locator('.facts').getByText('sm_80').isVisible());
});

test('closing forgets the sources', async () => {
  const page = await visit();
  await give(page, ...TOUR);
  await openKernel(page, 'damp');
  await page.getByRole('button', { name: 'cubinscope' }).click();
  await give(page, OTHER_BUILD);
  await openKernel(page, 'damp');
  await page.getByText('but no source text').waitFor();
});

test('the newest copy wins, also over one that was chosen by hand', async (context) => {
  const folder = await makeFolder(context, { 'a.cubin': read(CUBIN), 'src/tour.cu': TEXT, 'renamed.txt': TEXT });
  const page = await visit();
  const edit = async (/** @type {string} */ name, /** @type {string} */ factor) => {
    await writeFile(join(folder, name), TEXT.replace('0.97', factor));
    return join(folder, name);
  };
  await drop(page, /^Drop to open/, folder);
  await openKernel(page, 'damp');
  await row(page, 'Source', 19).click();
  await give(page, await edit('src/tour.cu', '0.11'));
  await selects(page, 'Source', /0\.11/);
  const dialog = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Replace' }).click();
  await (await dialog).setFiles(await edit('renamed.txt', '0.22'));
  await selects(page, 'Source', /0\.22/);
  await give(page, await edit('renamed.txt', '0.33'));
  await selects(page, 'Source', /0\.33/);
  await give(page, await edit('src/tour.cu', '0.44'));
  await selects(page, 'Source', /0\.44/);
});

test('an edited text, a match by name alone and the text of an earlier build are in doubt', async () => {
  const page = await dampWithoutSource();
  const [warning, mark] = [pane(page, 'Source').getByRole('alert'), pane(page, 'Source').getByText('unconfirmed')];
  await give(page, { name: 'tour.cu', buffer: Buffer.from(`// One line more.\n${TEXT}`) });
  await warning.getByText(/not the text that was compiled: it has 3,429 bytes, not 3,411/).waitFor();
  await give(page, { name: 'tour.cu', buffer: Buffer.from(TEXT.replaceAll('\n', '\r\n')) });
  await expectLine19(page, LINE_19);
  assert.equal(await warning.or(mark).count(), 0);
  await give(page, 'tests/fixtures/cubins/tour.sm_52.cubin');
  assert.match((await mark.getAttribute('title')) ?? '', /earlier binary/);
  // These two record no sizes.
  await give(page, OTHER_BUILD);
  await warning.getByText('was given for an earlier binary').waitFor();
  await give(page, 'tests/fixtures/inputs/pair.ptx', 'tests/fixtures/src/pair.cu');
  await openKernel(page, 'scale');
  assert.match((await mark.getAttribute('title')) ?? '', /name alone/);
});
