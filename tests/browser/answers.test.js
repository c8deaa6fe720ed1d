// Findings, occupancy, compatibility and the table's export.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { eventually, give, openKernel, row, selected, TOUR, visit } from './site.js';

test('the overview leads from the worst finding to its line, cause and fix', async () => {
  const page = await visit();
  await give(page, ...TOUR);
  const findings = page.getByRole('list', { name: /^Findings/ }).getByRole('button');
  await eventually(async () => {
    const kinds = await findings.locator('.tag').allTextContents();
    assert.deepEqual(kinds, ['spill', 'local array', 'stray FP64']);
  });
  await findings.first().click();
  const drawer = page.getByRole('region', { name: 'Findings' });
  await drawer.getByText(/Launch bounds of 1024 threads × 2 blocks/).waitFor();
  await eventually(async () => assert.match((await selected(page, 'Source')).join(), /^acc\[k\] = acc\[k\] \*/));
  await row(page, 'Source', 46).getByText('59 spills').waitFor();
  await drawer.getByRole('button', { name: 'tour.cu:51' }).click();
  await eventually(async () => assert.deepEqual(await selected(page, 'Source'), ['total += acc[k];']));
  await openKernel(page, 'saxpy');
  await drawer.getByText(/^No spills/).waitFor();
});

test('the occupancy panel follows the launch, and refuses what is impossible', async () => {
  const page = await visit('#example=fp64&kernel=reduce&drawer=occupancy');
  const share = page.locator('.occupancy .share');
  await share.getByText('100%').waitFor();
  assert.equal(await page.getByRole('img', { name: /^Occupancy against/ }).count(), 3);
  await page.getByLabel('Registers', { exact: true }).fill('54');
  await share.getByText('50%').waitFor();
  await page.getByLabel('GPU').fill('rtx 5090');
  await page.getByLabel('GPU').press('Enter');
  await share.getByText('67%').waitFor();
  await page.getByText(/cannot load this image/).waitFor();
  await page.getByLabel('Threads per block', { exact: true }).fill('0');
  await page
    .getByRole('alert')
    .getByText(/from 1 to 1024/)
    .waitFor();
  assert.match(page.url(), /block=0.*gpu=rtx%205090/);
  await page.getByRole('button', { name: 'Reset' }).click();
  await share.getByText('100%').waitFor();
});

test('the calculator needs no file', async () => {
  const page = await visit();
  await page.getByText('Occupancy calculator').click();
  await page.locator('.occupancy .share').getByText('75%').waitFor();
  await page.getByLabel('Registers', { exact: true }).fill('162');
  await page.getByText('The largest block that can launch has 384 threads.').waitFor();
});

test('the grid names the library and the kernel that fail on a GPU', async () => {
  const page = await visit();
  await give(page, 'tests/fixtures/answers/two-1.0-py3-none-any.whl');
  const grid = page.getByRole('group', { name: 'GPUs' });
  await grid.getByRole('button', { name: 'H100 sm_90 native' }).waitFor();
  await grid.getByRole('button', { name: 'RTX 5090 sm_120 1 fail' }).click();
  await page.getByText('1 failing kernel in libhopper.so').waitFor();
  await page.locator('.finding').first().getByText('-gencode arch=compute_120,code=sm_120').waitFor();
  await page.getByLabel('Driver').fill('12.8');
  await page.getByLabel('Driver').press('Enter');
  await page.getByText('driver too old').waitFor();
});

test('a dimmed line says where a breakpoint on it binds', async () => {
  const page = await visit('#example=fp64&kernel=saxpy');
  await row(page, 'Source', 8).click();
  await page.getByText(/Line 8 has no instructions in saxpy.*slides to line 9/).waitFor();
});

test('the table exports the functions that pass the filter', async () => {
  const page = await visit();
  await give(page, ...TOUR);
  await page.getByRole('searchbox').fill('spill');
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Export CSV' }).click();
  const rows = (await readFile(await (await download).path(), 'utf8')).trimEnd().split('\n');
  assert.equal(rows.length, 2);
  assert.match(rows[1] ?? '', /^0,sm_90,tour\.sm_90\.cubin,_Z5spilliPKfPf,.*,true,32,184,0,0,344,372,/);
});

test('the calculator and its links read sizes as the command line does', async () => {
  const page = await visit('#example=fp64&kernel=saxpy&drawer=occupancy&block=16x16&dynamic-shared=48K');
  // An H100 has 228 KiB for blocks of 48 + 1 KiB: four blocks of eight warps, of 64.
  const share = page.locator('.occupancy .share');
  await share.getByText('50%').waitFor();
  await page.getByLabel('Dynamic shared', { exact: true }).fill('48 apples');
  await page.getByRole('alert').getByText('48 apples').waitFor();
  assert.equal(await share.count(), 0);
});

test('the overview names a debug build, puts unmarked spills first, and explains the sizes in a zip', async () => {
  const page = await visit();
  await give(page, 'tests/fixtures/cubins/tour.sm_90.debug.cubin');
  await page
    .getByRole('list', { name: /^Findings/ })
    .getByText('debug build', { exact: true })
    .waitFor();

  await give(page, 'tests/fixtures/answers/tour.unmarked.cubin');
  await page.getByRole('heading', { name: 'tour.unmarked.cubin' }).waitFor();
  const names = page.getByRole('table', { name: 'Functions' }).locator('b');
  await page.getByRole('columnheader').getByText('Spills').click();
  await eventually(async () => assert.equal(await names.first().innerText(), 'spill'));
  await page.getByRole('columnheader').getByText('Spills').click();
  await eventually(async () => assert.equal(await names.last().innerText(), 'spill'));

  await give(page, 'tests/fixtures/namesakes/shuffled.old.zip');
  await page.getByRole('heading', { name: 'shuffled.old.zip' }).waitFor();
  await page.getByText('before the archive was zipped').waitFor();
});
