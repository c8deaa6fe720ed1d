// The grid of GPUs under a driver, and for code that is not judged.

import { test } from 'node:test';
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
