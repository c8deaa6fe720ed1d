// Keeping one's place: across reloads, rebuilds, architectures, Back and Forward.

import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { eventually, give, makeFolder, openKernel, pane, ROOT, read, row, selects, TOUR, visit } from './site.js';

/** @typedef {import('playwright-core').Page} Page */

const VARIANTS = 'tests/fixtures/namesakes/shuffled.old.zip';
const PAIR = 'tests/fixtures/inputs/zstd.fatbin';

/** @param {Page} page */
const heading = (page) => page.getByRole('heading', { level: 1 });

/** @param {Page} page @param {string} name */
const button = (page, name) => page.getByRole('button', { name, exact: true });

/**
 * All that tells one view from another.
 * @param {Page} page
 */
async function view(page) {
  const parts = 'h1, .facts, [aria-pressed=true], [aria-sort], .row[aria-selected=true], .selection-bar, .drawer-body';
  const rest = '.function-table .rows, .pickers option:checked, .changed-lines';
  return [page.url(), ...(await page.locator(`${parts}, ${rest}`).allTextContents())];
}

/** @param {Page} page */
async function settledView(page) {
  let last = await view(page);
  return eventually(async () => {
    await page.waitForTimeout(400);
    const before = last;
    last = await view(page);
    assert.deepEqual(last, before);
    return last;
  });
}

/** @type {[string, string[], (page: Page) => Promise<unknown>][]} */
const VIEWS = [
  [
    'an instruction of a variant',
    [VARIANTS],
    async (page) => {
      await page.getByRole('listbox').getByRole('option').nth(2).click();
      await row(page, 'SASS', '0040').click();
      await selects(page, 'SASS', /\w/);
    },
  ],
  [
    'a traced register in a header',
    TOUR,
    async (page) => {
      await openKernel(page, 'reduce');
      await page.getByLabel('Source file').selectOption({ label: 'warp_math.cuh' });
      await pane(page, 'SASS').locator('.traceable').nth(3).click();
      await button(page, 'Registers').click();
      await page.getByText('Stop tracing').waitFor();
    },
  ],
  [
    'a line of PTX of another architecture',
    [PAIR],
    async (page) => {
      await button(page, 'compute_90').click();
      await openKernel(page, 'scale');
      await pane(page, 'PTX').getByText('mul', { exact: true }).first().click();
      await selects(page, 'PTX', /mul/);
    },
  ],
  [
    'a sorted and filtered overview',
    TOUR,
    async (page) => {
      await page.getByRole('searchbox').fill('a');
      await button(page, 'Code').click();
    },
  ],
  [
    'the overview of a file with one function',
    ['www/examples/triton/softmax.cubin'],
    async (page) => {
      await pane(page, 'SASS').waitFor();
      await button(page, 'Overview').first().click();
      await page.locator('.function-table .rows > *').waitFor();
    },
  ],
  [
    'the verdicts for all GPUs',
    TOUR,
    async (page) => {
      await button(page, 'All GPUs').click();
      await page.getByRole('button', { name: /^GTX 750/ }).click();
    },
  ],
  [
    'a search of the metrics',
    ['tests/fixtures/profiles/tour.small.ncu-rep'],
    async (page) => {
      await openKernel(page, 'damp');
      await button(page, 'Metrics').click();
      await page.getByLabel('Search the metrics').fill('duration');
    },
  ],
  [
    'a launch',
    ['tests/fixtures/profiles/patterns.ncu-repz'],
    async (page) => {
      await page.getByRole('table', { name: 'Launches' }).getByText('caller').last().click();
      await page.getByText('Why warps waited').waitFor();
    },
  ],
];

for (const [what, files, reach] of VIEWS) {
  test(`${what}, reloaded and given the same files, is the same view`, async () => {
    const page = await visit();
    await give(page, ...files);
    await reach(page);
    const before = await settledView(page);
    await page.reload();
    await page.getByText('Open the file again').waitFor();
    await give(page, ...files);
    await eventually(async () => assert.deepEqual(await view(page), before));
  });
}

test('a comparison, reloaded and given the same files, is the same view', async () => {
  const page = await visit();
  const giveOther = async () => {
    await page.getByText('Drop the other build here').waitFor();
    await give(page, 'tests/fixtures/diff/edited.cubin');
  };
  await give(page, TOUR[0]);
  await button(page, 'Compare with…').click();
  await giveOther();
  await page.getByText('2 changed and 5 the same').waitFor();
  await button(page, 'Swap old and new').click();
  await page.getByRole('grid', { name: 'Changed functions' }).getByText('damp').click();
  await page.locator('.new.lone', { hasText: 'DFMA' }).waitFor();
  const before = await settledView(page);
  await page.reload();
  await give(page, TOUR[0]);
  await giveOther();
  await eventually(async () => assert.deepEqual(await view(page), before));
});

test('a variant stays chosen across architectures, and in view in the list', async () => {
  const page = await visit('#list=1');
  const dialog = page.waitForEvent('filechooser');
  await button(page, 'Open folder').click();
  await (await dialog).setFiles(join(ROOT, 'tests/fixtures/triton/inductor'));
  const options = page.getByRole('listbox').getByRole('option');
  await options.nth(1).click();
  await pane(page, 'SASS').getByRole('row').first().waitFor();
  const name = await heading(page).innerText();
  const arches = page.getByRole('group', { name: 'Architecture' }).getByRole('button');
  await arches.last().click();
  await page.getByText('PTX is not machine code').waitFor();
  await arches.first().click();
  await pane(page, 'SASS').getByRole('row').first().waitFor();
  assert.equal(await heading(page).innerText(), name);

  const copies = Array.from({ length: 40 }, (_, index) => ({ name: `${index}.fatbin`, buffer: read(PAIR) }));
  await give(page, ...copies);
  await page.getByText('80 functions', { exact: true }).first().waitFor();
  await page.getByRole('listbox').focus();
  for (const key of ['PageDown', 'PageDown', 'PageDown', 'Enter']) await page.keyboard.press(key);
  await pane(page, 'SASS').waitFor();
  await arches.first().click();
  await page.locator('.facts').getByText('sm_80').waitFor();
  await eventually(async () => {
    const box = await options.and(page.locator('[aria-selected=true]')).boundingBox();
    assert.ok(box && box.y > 0 && box.y + box.height <= 901);
  });
});

test('a rebuild keeps the kernel whose parameters changed, and says when it is gone', async () => {
  const renamed = (/** @type {string} */ name) => ({
    name: 'tour.sm_90.cubin',
    buffer: Buffer.from(read(TOUR[0]).toString('latin1').replaceAll('_Z4dampiPf', name), 'latin1'),
  });
  const page = await visit();
  await give(page, ...TOUR);
  await openKernel(page, 'damp');
  await pane(page, 'SASS').getByText('DFMA', { exact: true }).click();
  await selects(page, 'Source', /0\.97/);
  await give(page, renamed('_Z4dampjPf'));
  await heading(page).getByText('unsigned int').waitFor();
  await selects(page, 'Source', /0\.97/);
  await give(page, renamed('_Z4dumpjPf'));
  await page.getByText(/has no function for sm_90 that matches/).waitFor();
});

test('a rebuilt cache keeps the variant, wherever it now lies', async () => {
  const page = await visit();
  await give(page, VARIANTS);
  await page.getByRole('listbox').getByRole('option').nth(2).click();
  const registers = () => page.locator('.facts div', { hasText: /^Registers/ }).innerText();
  const [before, image] = [await registers(), await heading(page).innerText()];
  await give(page, 'tests/fixtures/namesakes/shuffled.new.zip');
  await page.locator('.open-name').getByText('shuffled.new.zip').waitFor();
  assert.equal(await registers(), before);
  assert.notEqual(await heading(page).innerText(), image);
});

test('Back and Forward return to the files that each view was of', async () => {
  const page = await visit('#example=division&kernel=unflatten&line=34');
  await selects(page, 'SASS', /MUFU/);
  await give(page, PAIR);
  await openKernel(page, 'scale');
  await give(page, ...TOUR);
  await heading(page).getByText('tour.sm_90.cubin').waitFor();
  await page.goBack();
  await heading(page).getByText('scale').waitFor();
  await page.goBack();
  await heading(page).getByText('zstd.fatbin').waitFor();
  await page.goBack();
  await selects(page, 'SASS', /MUFU/);
  await page.goForward();
  await heading(page).getByText('zstd.fatbin').waitFor();
  assert.equal(await page.locator('.message').count(), 0);
});

test('Back to a build that was overwritten shows the same view of the new one', async (context) => {
  const path = join(await makeFolder(context, { 'a.cubin': read(TOUR[0]) }), 'a.cubin');
  const page = await visit();
  await give(page, path);
  await openKernel(page, 'saxpy');
  await openKernel(page, 'damp');
  await writeFile(path, read('tests/fixtures/cubins/tour.sm_80.cubin'));
  await give(page, path);
  await page.locator('.facts').getByText('sm_80').waitFor();
  await page.evaluate('history.go(-2)');
  await heading(page).getByText('saxpy').waitFor();
  assert.equal(await page.getByRole('alert').count(), 0);
});

test('the filter and the sort last, and the CSV follows the sort', async () => {
  const page = await visit('#list=1');
  await give(page, ...TOUR);
  for (const order of ['ascending', 'descending']) {
    await page.getByRole('button', { name: /Name/ }).click();
    await page.locator(`[aria-sort=${order}]`, { hasText: 'Name' }).waitFor();
  }
  await page.getByRole('searchbox').fill('sp');
  await openKernel(page, 'spill');
  await button(page, 'Kernel list').click();
  await button(page, 'Kernel list').click();
  assert.equal(await page.getByRole('searchbox').inputValue(), 'sp');
  await page.goBack();
  await page.locator('[aria-sort=descending]', { hasText: 'Name' }).waitFor();
  const download = page.waitForEvent('download');
  await button(page, 'Export CSV').click();
  assert.match(await readFile(await (await download).path(), 'utf8'), /transpose.*\n.*_Z5spill/);
});

test('a filter of findings can be cleared where it has none', async () => {
  const page = await visit();
  await give(page, TOUR[0], PAIR);
  await button(page, 'sm_90').click();
  await page.getByRole('button', { name: /^spill 1/ }).click();
  await button(page, 'sm_80').click();
  await page.getByRole('button', { name: 'spill 0', pressed: true }).click();
  await eventually(async () => assert.doesNotMatch(page.url(), /finding=/));
});
