// Links, history and the keyboard.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, openKernel, pane, row, selects, visit } from './site.js';

test('back, forward and reload keep the view', async () => {
  const page = await visit();
  await page.getByRole('link', { name: /Where did FP64/ }).click();
  await selects(page, 'SASS', /DFMA/);
  await openKernel(page, 'unflatten');
  await row(page, 'Source', 34).click();
  await page.getByRole('button', { name: 'PTX', exact: true }).click();
  await page.reload();
  await selects(page, 'Source', /i \/ width/);
  assert.equal(await pane(page, 'PTX').count(), 0);
  await page.goBack();
  await selects(page, 'SASS', /DFMA/);
  await page.goBack();
  await page.getByText('Drop a CUDA binary here').waitFor();
  await page.goForward();
  await selects(page, 'SASS', /DFMA/);
});

test('the keyboard filters, opens, moves, finds, goes to and copies', async () => {
  const page = await visit('#example=fp64', { permissions: ['clipboard-read', 'clipboard-write'] });
  const { keyboard } = page;
  await page.getByRole('option').first().waitFor();
  await keyboard.press('/');
  await keyboard.type('DAM');
  await keyboard.press('Enter');
  await row(page, 'Source', 19).waitFor();
  await eventually(async () => assert.equal(await page.locator('.sidebar [role=option]').count(), 1));

  await keyboard.press('1');
  await keyboard.press('g');
  await page.getByLabel('Go to line').fill('18');
  await keyboard.press('Enter');
  await selects(page, 'Source', /^if \(i < n\)$/);
  await keyboard.press('ArrowDown');
  await selects(page, 'SASS', /DFMA/);

  await keyboard.press('3');
  await keyboard.press('f');
  await page.getByLabel('Find text').fill('f2f');
  await selects(page, 'SASS', /^F2F\.F64\.F32[^\n]*$/);
  await keyboard.press('Enter');
  await page.getByText('2 of 2').waitFor();
  await selects(page, 'SASS', /^F2F\.F32\.F64[^\n]*$/);
  await keyboard.press('Escape');
  await keyboard.press('c');
  await page.getByText('Copied 1 line').waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^ *F2F\.F32\.F64 R\d+, R\d+\n$/);

  await keyboard.press('?');
  await page.getByRole('dialog', { name: 'Keys' }).waitFor();
  await keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
});

test('panes are resized by a drag or by the arrow keys', async () => {
  const page = await visit('#example=fp64&kernel=damp');
  const width = async () => (await pane(page, 'Source').boundingBox())?.width ?? 0;
  const border = page.getByRole('separator', { name: 'Resize PTX' });
  const before = await width();
  await border.press('ArrowRight');
  assert.ok(Math.abs((await width()) - before - 40) < 5);
  await border.hover();
  await page.mouse.down();
  await page.mouse.move(((await border.boundingBox())?.x ?? 0) - 140, 400);
  await page.mouse.up();
  assert.ok(Math.abs((await width()) - before + 100) < 8);
});

test('the kernel list gives way to an open kernel, comes back on request, and is resized', async () => {
  const page = await visit('#example=fp64', { viewport: { width: 1366, height: 768 } });
  await openKernel(page, 'damp');
  await page.getByRole('listbox').waitFor({ state: 'hidden' });
  await page.getByRole('button', { name: 'Kernel list' }).click();
  const width = async () => (await page.getByRole('listbox').boundingBox())?.width ?? 0;
  await eventually(async () => assert.equal(await width(), 260));
  await page.getByRole('separator', { name: 'Resize the kernel list' }).press('ArrowRight');
  assert.ok(Math.abs((await width()) - 300) < 5);
});

test('keys work straight after choosing a kernel, and a match or a copy is of the whole row', async () => {
  const options = { viewport: { width: 900, height: 700 }, permissions: ['clipboard-read', 'clipboard-write'] };
  const page = await visit('#example=fp64', options);
  await openKernel(page, 'damp');
  await pane(page, 'SASS').getByRole('row').first().waitFor();
  await page.keyboard.press('f');
  await page.getByLabel('Find text').fill('parameter 0');
  const match = pane(page, 'SASS').locator('[aria-selected=true] mark').last();
  const box = await match.boundingBox();
  assert.ok(box && box.x + box.width <= 900);
  await page.keyboard.press('Escape');
  await page.keyboard.press('Control+c');
  await page.getByText('Copied 1 line').waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /parameter 0/);
});

test('Back across source files keeps the focus, and a tooltip goes with its kernel', async () => {
  const page = await visit('#example=inlining&kernel=reduce&line=73');
  await page.getByLabel('Source file').selectOption({ label: 'warp_math.cuh' });
  await pane(page, 'Source').getByText('__shfl_down_sync').click();
  await page.goBack();
  await selects(page, 'Source', /sum = warp_sum/);
  await page.keyboard.press('ArrowDown');
  await page.waitForURL(/line=74/);

  await pane(page, 'SASS').getByText('SHFL', { exact: true }).first().hover();
  await page.getByRole('tooltip').waitFor();
  await page.evaluate(`location.hash = '#example=inlining&kernel=saxpy'`);
  await page.getByRole('heading', { name: /^saxpy/ }).waitFor();
  await eventually(async () => assert.equal(await page.getByRole('tooltip').getByText('SHFL').count(), 0));
});
