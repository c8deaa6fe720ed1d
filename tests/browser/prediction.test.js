// A kernel that is run in the page. The right counts follow from the sources, and an H100 measured those of the tour.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, give, pane, row, selects, visit } from './site.js';

/** @typedef {import('playwright-core').Page} Page */

const TRANSPOSE = '#example=bank-conflicts&kernel=transpose&drawer=prediction&block=32x32';

/** @param {Page} page */
const drawer = (page) => page.getByRole('region', { name: 'Prediction' });

/**
 * @param {Page} page
 * @param {number} line
 * @param {RegExp} text
 */
const expectGutter = (page, line, text) =>
  eventually(async () => assert.match(await row(page, 'Source', line).locator('.gutter-predicted').innerText(), text));

/**
 * Where each lane is drawn, in bytes from the left edge.
 * @param {Page} page
 * @param {RegExp} name
 */
async function lanes(page, name) {
  const plot = drawer(page).getByRole('img', { name });
  await plot.waitFor();
  return plot.locator('rect').evaluateAll((marks) => marks.map((mark) => Number(mark.getAttribute('x'))));
}

test('the example draws a column of the tile in one bank, and both fixes in all 32', async () => {
  const page = await visit();
  await page.getByRole('link', { name: /Do I have bank conflicts/ }).click();
  await expectGutter(page, 61, /^\s*32×$/);
  await expectGutter(page, 59, /^\s*1×$/);
  await pane(page, 'Source').getByRole('button', { name: 'Predicted' }).waitFor();
  assert.equal(new Set(await lanes(page, /^32 wavefronts, where 1 would do/)).size, 1);
  assert.equal(await drawer(page).locator('.wasteful').count(), 32);
  assert.equal(new Set(await lanes(page, /^Padded/)).size, 32);
  assert.equal(new Set(await lanes(page, /^Swizzled/)).size, 32);
  await drawer(page)
    .getByText(/pad each row of 128 bytes with 4 more/)
    .waitFor();

  await drawer(page)
    .getByRole('button', { name: /^line 59 LDG/ })
    .click();
  await selects(page, 'SASS', /^LDG/);
  assert.deepEqual(
    await lanes(page, /^4 sectors, the ideal/),
    Array.from({ length: 32 }, (_, lane) => 4 * lane),
  );
  assert.equal(await drawer(page).locator('.wasteful').count(), 0);
});

test("a predicted finding's badge selects its row, and opens the drawing of its lanes", async () => {
  for (const name of /** @type {const} */ (['Source', 'SASS'])) {
    const page = await visit('#example=bank-conflicts&kernel=transpose&block=32x32');
    await pane(page, name).locator('.badge', { hasText: 'bank conflict' }).click();
    await selects(page, 'Source', /^out\[/);
    await drawer(page)
      .getByRole('button', { name: /^line 61 LDS 1,024 wavefronts 32×/ })
      .waitFor();
    assert.equal(new Set(await lanes(page, /^32 wavefronts, where 1 would do/)).size, 1);
  }
});

test('the form changes the launch, asks for the argument that a count waits for, and survives a mistake', async () => {
  const page = await visit(`${TRANSPOSE}&heat=excess-sectors`);
  await expectGutter(page, 59, /≥1×/);
  // Every row of the matrix but each eighth then starts inside a sector.
  await drawer(page).getByLabel('Argument 0').fill('33');
  await expectGutter(page, 59, /^\s*1\.2×$/);
  assert.match(page.url(), /args=0%3D33/);

  await drawer(page).getByLabel('Argument 0').fill('many');
  await drawer(page)
    .getByRole('alert')
    .getByText(/a value is an integer/)
    .waitFor();
  await drawer(page).getByLabel('Argument 0').fill('64');
  await drawer(page).getByLabel('Grid').fill('2x2');
  await drawer(page)
    .getByRole('button', { name: /^line 61 LDS 4,096 wavefronts 32×/ })
    .waitFor();

  await drawer(page).getByLabel('In the gutter').selectOption('Bank conflicts');
  await page.getByRole('button', { name: 'Close the drawer' }).click();
  await expectGutter(page, 61, /32×/);
});

test('a report gives the launch, and keeps the gutter for what it measured', async () => {
  const page = await visit('#example=profile&kernel=transpose&drawer=prediction&heat=bank-conflicts');
  await drawer(page)
    .getByRole('button', { name: /^line 61 LDS .*32×/ })
    .waitFor();
  assert.equal(await drawer(page).getByLabel('Block').getAttribute('placeholder'), '32x32');
  await row(page, 'Source', 61).locator('.gutter-hot').waitFor();
  assert.equal(await page.locator('.gutter-predicted').count(), 0);
});

test('a long run shows progress, and a stop keeps what it counted', async () => {
  const page = await visit('#drawer=prediction');
  await give(page, 'tests/fixtures/loops/hgemm.cubin');
  // Eight rows of 64 bytes share two sets of banks.
  const matrices = drawer(page)
    .getByRole('button', { name: /LDSM.* ~?4×$/ })
    .first();
  await matrices.waitFor();

  await drawer(page).getByLabel('Argument 1').fill('100000000');
  await drawer(page).getByRole('progressbar').waitFor();
  await drawer(page).getByRole('button', { name: 'Stop' }).click();
  await drawer(page).getByRole('status').getByText('Stopped early').waitFor();
  await matrices.waitFor();
  await pane(page, 'SASS').getByRole('button', { name: 'Predicted' }).waitFor();
  await drawer(page).getByRole('button', { name: 'Run again' }).click();
  await drawer(page).getByRole('progressbar').waitFor();
});

test('code that cannot be run says why', async () => {
  const page = await visit('#kernel=reduce&drawer=prediction');
  await give(page, 'tests/fixtures/cubins/tour.sm_52.cubin');
  await drawer(page)
    .getByRole('alert')
    .getByText(/sm_52 cannot be run/)
    .waitFor();
});
