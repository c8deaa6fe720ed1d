// What each drop does to the open files, and what it says.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { drop, eventually, give, makeFolder, openKernel, pane, ROOT, row, TOUR, visit } from './site.js';

/** @param {string} name */
const recording = (name) => `tests/fixtures/profiles/${name}`;

test('a report without line info joins the build that has it, in either order', async () => {
  const report = [recording('tour.no-lineinfo.ncu-repz')];
  for (const [first, second] of [
    [report, TOUR],
    [TOUR, report],
  ]) {
    const page = await visit();
    await give(page, ...first);
    await openKernel(page, 'damp');
    await give(page, ...second);
    await row(page, 'Source', 19).getByText(/\d%/).waitFor();
    await row(page, 'Source', 19).getByText('0.97').waitFor();
  }
});

test('a binary that a profile is not about replaces it', async () => {
  for (const name of ['patterns.source.csv', 'tour.small.ncu-rep']) {
    const page = await visit();
    await give(page, recording(name));
    await page.getByRole('heading', { name: 'Launches' }).waitFor();
    await give(page, 'tests/fixtures/inputs/zstd.fatbin');
    await page.getByRole('heading', { name: 'zstd.fatbin' }).waitFor();
    assert.equal(await page.getByRole('alert').or(page.getByText('Launches')).count(), 0);
  }
});

test("a user's file leaves nothing of an example", async () => {
  for (const [example, part] of [
    ['compare&compare=newer', '.aligned-row'],
    ['profile&kernel=damp&launch=0&drawer=profile', '.hottest'],
  ]) {
    const page = await visit(`#example=${example}`);
    await page.locator(part).first().waitFor();
    await give(page, TOUR[0]);
    await page.locator('.open-name').getByText('tour.sm_90.cubin').waitFor();
    await page.locator('.overview, .wanted').waitFor();
    assert.doesNotMatch(page.url(), /example|compare|launch/);
    assert.equal(await page.locator('.answer').count(), 0);
  }
});

test('a drop that is of no use says why, and what would work', async (context) => {
  const page = await visit();
  await drop(page, /^Drop to open/, await makeFolder(context, {}));
  await page.getByRole('alert').getByText('no files in that folder').waitFor();
  await drop(page, /^Drop to open/, await makeFolder(context, { 'setup.py': 'pass', 'notes.md': 'Buy milk.' }));
  await page.getByText('Found no CUDA device code in project/').waitFor();

  await give(page, 'tests/fixtures/cubins/tour.sm_86.no-lines.cubin');
  await openKernel(page, 'damp');
  await give(page, TOUR[1]);
  await page.getByText(/This kernel has no line info.*-lineinfo/).waitFor();
  await drop(page, /to compare/, join(ROOT, TOUR[1]));
  await page.getByRole('alert').getByText('a comparison is between two builds').waitFor();
  await eventually(async () => assert.ok(await pane(page, 'SASS').isVisible()));
});

test('the first screen names Nsight Compute reports', async () => {
  await (await visit()).locator('.drop-zone').getByText('Nsight Compute').waitFor();
});

test('the source and raw pages of one run merge', async () => {
  const kernels = ['gather', 'branchy', 'caller', 'caller', 'caller'];
  const rows = kernels.map((name, id) => `"${id}","${name}","(256, 1, 1)","(64, 1, 1)","9.0","${id + 11}"`);
  const raw = [
    '"ID","Kernel Name","Block Size","Grid Size","CC","gpu__time_duration.sum"',
    '"","","","","","us"',
    ...rows,
  ];
  const page = await visit();
  const launches = page.getByRole('table', { name: 'Launches' }).locator('.rows [role=row]');
  await give(page, recording('patterns.source.csv'));
  await launches.first().waitFor();
  const before = await launches.count();
  await give(page, { name: 'raw.csv', buffer: Buffer.from(raw.join('\n')) });
  await launches.getByText('11.0 µs').waitFor();
  assert.equal(await launches.count(), before);
});
