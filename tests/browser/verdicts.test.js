// The grid of GPUs under a driver, and for code that is not judged.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { run, scratch } from './program.js';
import { give, visit } from './site.js';

test('a driver that is too old fails the cell of its GPU', async () => {
  const page = await visit();
  await give(page, 'tests/fixtures/cubins/tour.sm_120.cubin');
  const grid = page.getByRole('group', { name: 'GPUs' });
  await grid.getByRole('button', { name: 'RTX 5090 sm_120 native' }).click();
  await page.getByLabel('Driver').fill('550.54');
  await page.getByLabel('Driver').press('Enter');
  await grid.getByRole('button', { name: 'RTX 5090 sm_120 fails' }).waitFor();
  await page.getByText('Install a driver for CUDA 13.0 (R580) or later.').waitFor();
});

test('a GPU that would depend on Tile IR is not judged', async () => {
  const page = await visit();
  await give(page, 'tests/fixtures/verdicts/tile.o');
  const grid = page.getByRole('group', { name: 'GPUs' });
  await grid.getByRole('button', { name: 'B200 sm_100 native' }).waitFor();
  await grid.getByRole('button', { name: 'RTX 5090 sm_120 not judged' }).click();
  await page
    .getByRole('status')
    .getByText(/it holds Tile IR/)
    .waitFor();
});

test('the command that the page gives for the rest of the failing kernels lists them all', async (test) => {
  const kernels = Array.from({ length: 36 }, (_, index) => `.visible .entry kernel_${index}() { ret; }`);
  const ptx = ['.version 8.0', '.target sm_90', '.address_size 64', ...kernels].join('\n');
  const folder = await scratch(test, { 'many.ptx': ptx });
  const page = await visit();
  await give(page, `${folder}/many.ptx`);
  await page.getByRole('button', { name: 'A100 sm_80 fails' }).click();
  await page.getByText('36 failing kernels').click();
  const command = await page
    .getByText(/^and 6 more/)
    .locator('code')
    .innerText();
  assert.equal(command, 'cubinscope check FILE --gpu sm_80 --all');

  const { status, stdout, stderr } = run(folder, ...command.replace('FILE', 'many.ptx').split(' ').slice(1));
  assert.deepEqual([status, stderr], [1, '']);
  assert.equal(stdout.match(/^ +kernel_\d+$/gm)?.length, 36);
});
