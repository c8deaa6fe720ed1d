// Live ranges beside source lines, tracing a register, pressure, and the control-flow graph.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, give, openKernel, pane, row, selected, visit } from './site.js';

/** @typedef {import('./site.js').Page} Page */

/**
 * The lanes in which a SASS row has a mark. Up to the first unused register, a lane's number is its register's.
 * @param {Page} page
 * @param {string} offset
 * @param {'general' | 'read' | 'write'} mark
 */
async function lanes(page, offset, mark) {
  const paths = await row(page, 'SASS', offset)
    .locator(`.gutter-lanes .${mark}`)
    .evaluateAll((found) => found.map((path) => path.getAttribute('d')));
  return [...paths.join('').matchAll(/M(\d+)/g)].map((match) => Number(match[1]));
}

/**
 * @param {Page} page
 * @param {'Source' | 'SASS'} name
 * @param {number | string} number
 */
async function liveCount(page, name, number) {
  return (await row(page, name, number).locator('.gutter-live').textContent())?.trim();
}

test('source lines and ranges stand together for a Maxwell kernel with dual issue', async () => {
  const page = await visit('#live=1');
  await give(page, 'tests/fixtures/cubins/tour.sm_52.cubin', 'tests/fixtures/src/tour.cu');
  await openKernel(page, 'reduce');
  await pane(page, 'SASS').getByRole('button', { name: 'Lanes' }).click();
  // `FADD R2, R2, R4` issues together with the branch after it. The marks are those of `nvdisasm -novliw -plr`.
  await row(page, 'SASS', '00e8').locator('.opcode').click();
  await eventually(async () => {
    assert.deepEqual(await selected(page, 'Source'), ['sum += soften(x[i]);']);
    assert.deepEqual([await lanes(page, '00e8', 'read'), await lanes(page, '00e8', 'write')], [[2, 4], [2]]);
    assert.deepEqual(await lanes(page, '00f0', 'general'), [0, 1, 2, 3]);
    assert.deepEqual([await liveCount(page, 'SASS', '00e8'), await liveCount(page, 'SASS', '00f0')], ['5', '4']);
  });
});

test('a kernel that spills shows its true demand, and the lines behind it', async () => {
  const page = await visit('#example=spill&kernel=spill&line=46&live=1&lanes=1&drawer=registers');
  const drawer = page.getByRole('region', { name: 'Registers' });
  await drawer.getByText('cap 32').waitFor();
  await eventually(async () => {
    const [live, spilled] = ((await liveCount(page, 'Source', 46)) ?? '').split('+').map(Number);
    assert.ok(live <= 32 && live + spilled > 48, `${live}+${spilled}`);
    assert.match((await drawer.locator('tbody tr').first().textContent()) ?? '', /tour\.cu:46 acc\[k\] = acc\[k\] \*/);
    assert.ok((await pane(page, 'SASS').locator('[aria-selected=true] .gutter-lanes .write').count()) > 10);
  });
  await drawer.getByRole('slider').click({ position: { x: 1, y: 60 } });
  const first = 'LDC R1, c[0x0][0x28]  // stack pointer';
  await eventually(async () => assert.deepEqual(await selected(page, 'SASS'), [first]));
});

test('a click on a register marks its writes and reads, and keys step through them', async () => {
  const page = await visit('#example=inlining&kernel=reduce&offset=0x180');
  await row(page, 'SASS', '0180').getByText('R6', { exact: true }).first().click();
  const links = page.getByRole('group', { name: 'Traced register' }).locator('code');
  await eventually(async () => {
    const expected = ['00d0 IMAD', '0180 FADD', '0180 FADD', '01b0 SHFL', '01d0 FADD'];
    assert.deepEqual(await links.allTextContents(), expected);
  });
  await row(page, 'Source', 73).getByText('reads R6').waitFor();
  await page.keyboard.press('[');
  await eventually(async () => assert.deepEqual(await selected(page, 'SASS'), ['IMAD.MOV.U32 R6, RZ, RZ, RZ']));
  await openKernel(page, 'damp');
  await eventually(async () => assert.doesNotMatch(page.url(), /trace=/));
});

test('an instruction that waits links to the one that it waits for', async () => {
  const page = await visit('#example=fp64&kernel=damp&offset=0x100');
  await page
    .locator('.links')
    .getByRole('button', { name: /LDG \(line 19\)/ })
    .click();
  await eventually(async () => assert.match((await selected(page, 'SASS')).join(), /^LDG\.E R0/));
});

test('the graph shares the selection, and pans and zooms', async () => {
  const page = await visit('#example=local-array&kernel=local_histogram&drawer=graph');
  const graph = page.getByRole('region', { name: 'Control flow' });
  await graph.getByRole('button', { name: 'Fit the whole graph' }).click();
  const loop = graph.getByRole('button', { name: /depth 1/ });
  await loop.getByText('26 bins[keys[i] & 31] += 1;').click();
  await eventually(async () => {
    assert.deepEqual(await selected(page, 'Source'), ['bins[keys[i] & 31] += 1;']);
    assert.equal(await loop.getAttribute('aria-current'), 'true');
  });
  assert.equal(await graph.locator('.edge.back').count(), 1);
  assert.ok((await pane(page, 'SASS').locator('.gutter-flow .backward').count()) > 2);

  const before = await loop.boundingBox();
  assert.ok(before);
  await page.mouse.down();
  await page.mouse.move(before.x + 300, before.y, { steps: 3 });
  await page.mouse.up();
  await page.mouse.wheel(0, -100);
  await eventually(async () => {
    const after = await loop.boundingBox();
    assert.ok(after && after.x > before.x + 50 && after.width > before.width * 1.1);
  });
  assert.deepEqual(await selected(page, 'Source'), ['bins[keys[i] & 31] += 1;']);
});
