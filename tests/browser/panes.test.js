// Inline chains, labels, and the blanks that explain themselves.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, give, openKernel, pane, row, selected, selects, visit } from './site.js';

test('an inlined instruction shows its chain, and a call site selects all that was inlined there', async () => {
  const page = await visit('#example=inlining&kernel=reduce&line=73');
  await eventually(async () => {
    const mnemonics = (await selected(page, 'SASS')).map((text) => text.split(/[. ]/)[0]);
    assert.deepEqual(mnemonics.sort(), [...Array(5).fill('FADD'), ...Array(5).fill('SHFL')]);
  });
  await pane(page, 'SASS').getByText('SHFL', { exact: true }).first().click();
  const frames = page.getByRole('list', { name: /Inline chain/ }).getByRole('link');
  await eventually(async () => {
    assert.match(
      (await frames.allTextContents()).join(' '),
      /^sm_30_intrinsics\.hpp:\d+ (warp_math\.cuh:\d+ ){2}tour\.cu:73$/,
    );
  });
  await frames.nth(1).click();
  await eventually(async () => assert.match((await selected(page, 'Source')).join(), /__shfl_down_sync/));
  assert.equal(await page.getByLabel('Source file').inputValue(), 'warp_math.cuh');
});

test('a branch leads to its label, and Back returns', async () => {
  const page = await visit('#example=fp64&kernel=damp&line=18');
  await pane(page, 'PTX').getByRole('link', { name: '$L__BB2_2' }).click();
  await eventually(async () => assert.deepEqual(await selected(page, 'PTX'), ['$L__BB2_2:']));
  await page.goBack();
  await eventually(async () => assert.deepEqual(await selected(page, 'Source'), ['if (i < n)']));

  await openKernel(page, 'reduce');
  const label = '.L4';
  await pane(page, 'SASS').getByRole('link', { name: label, exact: true }).first().click();
  await pane(page, 'SASS')
    .locator(`.row:has(.text:text-is("${label}:"), .label:text-is("${label}:")) + [aria-selected=true]`)
    .waitFor();
});

test('a line without code says so, and leads to the kernel that has it', async () => {
  const page = await visit('#example=fp64&kernel=saxpy&line=8');
  await page
    .getByRole('status')
    .filter({ hasText: /\b8\b.*\b9\b/ })
    .waitFor();
  await row(page, 'Source', 19).click();
  await page.getByRole('button', { name: 'Show it in damp' }).click();
  await eventually(async () => assert.match((await selected(page, 'SASS')).join(), /DFMA/));
});

test('without line info, the code has the full width and the page names the flag', async () => {
  const page = await visit();
  await give(page, 'tests/fixtures/names/names.sm_90.cubin');
  await pane(page, 'Source').getByText('nvcc -lineinfo').waitFor();
  await pane(page, 'SASS').getByText('LDC', { exact: true }).first().waitFor();
  const width = async (/** @type {import('playwright-core').Locator} */ part) => (await part.boundingBox())?.width;
  assert.equal(await page.locator('.panes .source, .panes .ptx').count(), 0);
  assert.equal(await width(page.locator('.panes')), await width(page.locator('.content')));
});

test('columns give way to the code, unless they were asked for', async () => {
  const page = await visit('#example=spill&kernel=spill', { viewport: { width: 1920, height: 700 } });
  const cells = pane(page, 'Source').locator('.gutter-count');
  await cells.first().waitFor();
  await page.setViewportSize({ width: 800, height: 700 });
  await eventually(async () => assert.equal(await cells.count(), 0));
  await pane(page, 'Source').getByRole('button', { name: 'Count', pressed: false }).click();
  await cells.first().waitFor();
});

test("the PTX opens at the kernel's first work, past its callee and its declarations", async () => {
  const page = await visit('#example=inlining&kernel=reduce', { viewport: { width: 1440, height: 420 } });
  const work = pane(page, 'PTX').getByRole('row').filter({ hasText: '%ctaid.x' }).last();
  await eventually(async () => {
    const [line, view] = [await work.boundingBox(), await pane(page, 'PTX').getByRole('grid').boundingBox()];
    assert.ok(line && view && line.y >= view.y && line.y < view.y + 120);
  });
});

test('a line among the instructions of an inlined call lights PTX, which lights it back', async () => {
  const page = await visit('#example=inlining&kernel=reduce&line=74');
  await selects(page, 'SASS', /\w/);
  await pane(page, 'PTX').getByRole('row', { selected: true }).first().click();
  await page.waitForURL(/ptx=/);
  await eventually(async () => assert.equal(await row(page, 'Source', 74).getAttribute('aria-selected'), 'true'));
});
