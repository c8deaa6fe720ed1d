// Loops, widths, inlined calls, and the kernel filter by instruction and by address.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { eventually, give, pane, ROOT, row, selected, visit } from './site.js';

const LOOPS = 'tests/fixtures/loops';

async function open(fragment, ...files) {
  const page = await visit(fragment);
  await give(page, ...files);
  return page;
}

async function cells(table, name) {
  const found = table.getByRole('row').filter({ has: table.page().getByRole('rowheader', { name }) });
  return (await found.first().getByRole('cell').allTextContents()).map((text) => text.trim());
}

test("a loop's figures stand on its line and its arrow, and lead to the mix of one round", async () => {
  const page = await open('#kernel=sgemm&line=27&flow=1', `${LOOPS}/sgemm.cubin`, `${LOOPS}/sgemm.cu`);
  // The source has BK = 8 rounds of an 8 × 8 tile.
  await row(page, 'Source', 27)
    .getByText(/^loop: 8 × 74 instructions, floor \d+ cycles$/)
    .click();
  const mix = page.getByRole('region', { name: 'Instruction mix' });
  await mix.getByRole('heading', { name: '8 rounds of 74 instructions, not unrolled' }).waitFor();
  await mix.getByText('4 × 128-bit shared loads').waitFor();
  assert.deepEqual(await cells(mix, 'FP32'), ['', '64', '86%', '', 'FFMA 64']);
  assert.match(page.url(), /loop=0x5f0/);

  await mix.getByRole('button', { name: /Loop at line 17/ }).click();
  await row(page, 'Source', 30).click();
  await eventually(async () => assert.deepEqual(await cells(mix, 'FP32'), ['', '512', '81%', '512', 'FFMA 512']));

  await mix.getByRole('button', { name: /Loop at line 27/ }).click();
  const label = pane(page, 'SASS').getByRole('row').filter({ hasText: 'loop: 8 × 74 instructions' });
  assert.match(await label.locator('.text').innerText(), /^\.L\d+:$/);
  assert.match(await row(page, 'SASS', '05f0').locator('.gutter-flow').getAttribute('title'), /Floor: \d+ cycles/);

  await mix.getByRole('button', { name: /Whole function/ }).click();
  await mix.getByRole('heading', { name: '338 instructions in the code' }).waitFor();
});

test('a source line says how wide its accesses are, and so does the mix', async () => {
  for (const [build, accesses, mnemonic] of [
    ['sgemm', '4 × 32-bit global loads', 'LDG 4 of 8'],
    ['sgemm.float4', '1 × 128-bit global load', 'LDG.128 1 of 2'],
  ]) {
    const page = await open('#kernel=sgemm&line=20&drawer=mix', `${LOOPS}/${build}.cubin`, `${LOOPS}/sgemm.cu`);
    await row(page, 'Source', 20).getByText(accesses, { exact: true }).waitFor();
    await page.getByRole('status').getByText(`with ${accesses}.`).waitFor();
    await page.getByRole('region', { name: 'Instruction mix' }).getByText(mnemonic).waitFor();
  }
});

test('a call of CUB is broken down, and each call leads to its line', async () => {
  const page = await open('#kernel=norm2', `${LOOPS}/inlined.cubin`, `${LOOPS}/inlined.cu`);
  await page.getByRole('button', { name: 'Inlined calls' }).click();
  const tree = page.getByRole('region', { name: 'Inlined calls' });
  await eventually(async () => assert.deepEqual(await cells(tree, /^norm2/), ['51', '5']));
  assert.deepEqual(await cells(tree, /^BlockReduce::Sum/), ['38', '']);
  await tree.getByRole('button', { name: 'BlockReduce::Sum' }).click();
  await eventually(async () => assert.equal(await tree.getByRole('rowheader').count(), 5));
  await tree.getByRole('button', { name: 'inlined.cu:12' }).click();
  await eventually(async () => assert.match((await selected(page, 'Source'))[0], /^value \+= square/));
});

test('with a profile, the tree has the samples of the launch', async () => {
  const page = await open('#kernel=reduce&drawer=inlined', 'tests/fixtures/profiles/tour.full.ncu-repz');
  const recorded = await readFile(join(ROOT, 'tests/fixtures/profiles/tour.full.expected.jsonl'), 'utf8');
  const launches = recorded.trim().split('\n').map(JSON.parse);
  const { instructions } = launches.find((launch) => launch.name.includes('reduce'));
  const samples = instructions.reduce((sum, [, count]) => sum + count, 0);
  const tree = page.getByRole('region', { name: 'Inlined calls' });
  await tree.getByRole('columnheader', { name: 'Samples' }).waitFor();
  let listed = 0;
  for (const routine of [/^reduce/, /^soften/, /slowpath/]) {
    listed += Number((await cells(tree, routine))[2].replaceAll(',', ''));
  }
  assert.equal(listed, samples);
});

test('the kernel list is filtered by instruction', async () => {
  const page = await open('', 'tests/fixtures/cubins/tour.sm_90.cubin');
  const lists = async (filter, expected) => {
    await page.getByRole('searchbox').fill(filter);
    const names = page.getByRole('listbox').getByRole('option').locator('b');
    await eventually(async () => assert.deepEqual(await names.allTextContents(), expected));
  };
  await lists('has:fp64', ['damp']);
  await page.getByRole('option').getByText('1 fp64').waitFor();
  await page.getByRole('table', { name: 'Functions' }).getByText('saxpy').waitFor({ state: 'detached' });
  await lists('has:atomic|^DFMA', ['damp', 'reduce']);
  await lists('has:LDL no:FFMA', ['local_histogram']);
  await lists('sp has:STL', ['spill']);
  await lists('has:hmma', []);
  await page.getByRole('status').getByText('opcodes are in capitals').waitFor();
  await lists('HMMA', []);
  await page.getByRole('status').getByText('has:HMMA').waitFor();
});

test('an address of compute-sanitizer leads to its instruction and its chain', async () => {
  const page = await open('', 'tests/fixtures/addresses/fault.cubin', 'tests/fixtures/addresses/fault.cu');
  // It printed `in fault.cu:5` after this, and line 10 for the caller.
  await page.getByRole('searchbox').fill('=========     at void demo::put<float>(T1 *, int, T1)+0x80');
  await page.getByRole('status').getByText('comes from fault.cu:5').waitFor();
  await page.getByRole('searchbox').press('Enter');
  const chain = page.getByRole('list', { name: /^Inline chain/ }).getByRole('link');
  await eventually(async () => assert.deepEqual(await chain.allTextContents(), ['fault.cu:5', 'fault.cu:10']));
  await eventually(async () => assert.match((await selected(page, 'SASS'))[0], /^STG/));

  const goTo = async (address) => {
    await row(page, 'SASS', '0000').click();
    await page.keyboard.press('g');
    await page.keyboard.type(address);
    await page.keyboard.press('Enter');
  };
  await goTo('scatter<float, 2>+0x20');
  await page.waitForURL(/offset=0x20/);
  await goTo('scatter+0x9000');
  await page.getByRole('alert').getByText('Is this the build that ran?').waitFor();
});

test('a comparison leads with the loops, for equal work', async () => {
  const page = await open('', `${LOOPS}/sgemm.cubin`);
  await page.getByRole('button', { name: 'Compare with…' }).click();
  const chooser = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Choose files' }).click();
  await (await chooser).setFiles(join(ROOT, LOOPS, 'sgemm.unroll-4.cubin'));
  const changes = page.getByRole('region', { name: 'Changes by line' });
  await changes.getByText('4 rounds became 1').waitFor();
  // Four rounds of 74 instructions.
  assert.equal((await cells(changes, 'Loop sgemm.cu:27'))[0], '296 → 278');
  await changes.getByRole('button', { name: 'Loop sgemm.cu:27' }).click();
  await page
    .getByRole('region', { name: /^Aligned/ })
    .locator('[aria-selected=true]')
    .getByText('5f0')
    .first()
    .waitFor();
});
