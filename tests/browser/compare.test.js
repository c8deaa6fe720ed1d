// Two builds compared: from the second file to the table, the lines and the aligned code.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { eventually, give, ROOT, visit } from './site.js';

/** @typedef {import('playwright-core').Page} Page */

const TOUR = 'tests/fixtures/cubins/tour.sm_90.cubin';
const EDITED = 'tests/fixtures/diff/edited.cubin';

/** @param {Page} page */
const table = (page) => page.getByRole('grid', { name: 'Changed functions' });
/** @param {Page} page */
const lines = (page) => page.getByRole('region', { name: 'Changes by line' });
/** @param {Page} page */
const code = (page) => page.getByRole('region', { name: /^Aligned/ });

/**
 * Opens a file, and comes to the screen that asks what to compare it with.
 * @param {string} file
 */
async function openToCompare(file) {
  const page = await visit();
  await give(page, file);
  await page.getByRole('button', { name: 'Compare with…' }).click();
  await page.getByText('Drop the other build here').waitFor();
  return page;
}

/**
 * @param {string} older
 * @param {string} newer
 */
async function compare(older, newer) {
  const page = await openToCompare(older);
  const chooser = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Choose files' }).click();
  await (await chooser).setFiles(join(ROOT, newer));
  return page;
}

test('an edit shows in the table, on its moved line, and in the operands', async () => {
  const page = await compare(TOUR, EDITED);
  await page.getByText('7 functions: 2 changed and 5 the same.').waitFor();
  await lines(page).getByText('48 FFMA changed').waitFor();
  await eventually(async () => {
    assert.deepEqual(new Set(await code(page).locator('.new mark').allTextContents()), new Set(['3']));
  });
  await table(page).getByText('damp').click();
  await lines(page).getByRole('button', { name: 'edited.cu:37 (was 19)' }).click();
  await code(page).locator('[aria-selected=true]').waitFor();
  await code(page).locator('.old.lone', { hasText: 'DFMA' }).waitFor();

  await page.getByRole('button', { name: 'Swap old and new' }).click();
  await code(page).locator('.new.lone', { hasText: 'DFMA' }).waitFor();
  await page.getByRole('button', { name: 'PTX', exact: true }).click();
  await code(page).locator('.new', { hasText: 'fma.rn.f64' }).waitFor();
});

test('keys step through the changes, and a fold opens', async () => {
  const page = await compare(TOUR, EDITED);
  // Until all are compared, the function that is shown may still give way to one that changed more.
  await page.getByText('7 functions: 2 changed and 5 the same.').waitFor();
  await lines(page).getByText('48 FFMA changed').waitFor();
  await code(page).locator('.new mark').first().waitFor();
  for (const [key, place] of /** @type {const} */ ([
    ['n', 1],
    ['n', 2],
    ['N', 1],
  ])) {
    await page.keyboard.press(key);
    await code(page).getByText(`Place ${place} of`).waitFor();
  }
  await code(page).locator('[aria-selected=true]', { hasText: 'FFMA' }).waitFor();
  await code(page)
    .getByRole('button', { name: /^Show \d+ unchanged rows/ })
    .first()
    .click();
  await code(page).locator('.old .position', { hasText: '0000' }).waitFor();
});

test('noise counts only once it is switched on', async () => {
  const page = await compare('tests/fixtures/diff/data.cubin', 'tests/fixtures/diff/shifted.cubin');
  const row = table(page).getByRole('row', { name: /^weighs/ });
  await row.getByText('same').waitFor();
  await page.getByRole('button', { name: 'addresses' }).click();
  await row.getByText('changed').waitFor();
});

test('a second file that is dropped on the right is compared', async () => {
  const page = await visit();
  await give(page, TOUR);
  await page.getByRole('option', { name: /^damp/ }).waitFor();
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], 'spaced.cubin'));
      return transfer;
    },
    [...(await readFile(join(ROOT, 'tests/fixtures/diff/spaced.cubin')))],
  );
  await page.locator('.app').dispatchEvent('dragover', { dataTransfer });
  await page.getByText('Drop here to compare').dispatchEvent('drop', { dataTransfer });
  await page.getByText('No change in 7 functions.').waitFor();
});

test('files with nothing in common say so, and can be paired by hand', async () => {
  const page = await compare(TOUR, 'tests/fixtures/diff/data.cubin');
  await page.getByText(/^Nothing in common/).waitFor();
  await page.getByText(/pair functions by hand/).waitFor();
  await page.getByLabel('Old function').selectOption({ label: 'damp' });
  await page.getByText('Choose a new function').waitFor();
  await page.getByLabel('New function').selectOption({ label: 'literal' });
  await code(page).locator('.new', { hasText: 'DFMA' }).waitFor();
});

test('two architectures of one file can be compared, and a bad file changes nothing', async () => {
  const page = await openToCompare('tests/fixtures/diff/data.fatbin');
  await page.getByRole('button', { name: 'sm_90 with sm_80' }).click();
  await page.getByText('7 functions: 7 changed.').waitFor();
  await give(page, 'tests/fixtures/diff/build.sh');
  await page.getByRole('alert').getByText('build.sh').waitFor();
  await page.getByText('7 functions: 7 changed.').waitFor();
  await page.getByRole('button', { name: 'Stop comparing' }).click();
  await page.getByRole('option', { name: /^literal/ }).waitFor();
});

test('the example compares two profiles', async () => {
  const page = await visit('#example=compare&compare=newer');
  await table(page).getByText('35.5 µs → 18.8 µs').waitFor();
  await table(page).getByText('-bank-conflict').waitFor();
  await lines(page)
    .getByRole('row', { name: /:61 1,226 → 582/ })
    .waitFor();
});

test("a report's text never stands under the name of a rebuilt cubin", async () => {
  const page = await compare('tests/fixtures/profiles/tour.small.ncu-rep', EDITED);
  await page.getByText(/^7 functions: 2 changed/).waitFor();
  await table(page).getByText('damp').click();
  await lines(page)
    .getByRole('button', { name: /^edited\.cu:37/ })
    .waitFor();
  assert.doesNotMatch(await lines(page).innerText(), /x\[i\] \* 0\.97/);
});
