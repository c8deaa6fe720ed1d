// Triton's caches: the stages as panes, and the variants of a kernel.

import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { eventually, giveFolder, pane, ROOT, row, selected, visit } from './site.js';

/** The files under a folder of the fixtures, by their paths in it. @param {string} name */
async function filesOf(name) {
  const folder = join(ROOT, 'tests/fixtures', name);
  const paths = (await readdir(folder, { recursive: true })).filter((path) => path.includes('.'));
  return Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await readFile(join(folder, path))])));
}

test('a Python line, each stage and the SASS select one another', async (test) => {
  const page = await visit();
  const source = await readFile(join(ROOT, 'tests/fixtures/src/softmax_triton.py'));
  await giveFolder(test, page, { ...(await filesOf('recorded/triton-cache')), 'softmax_triton.py': source });
  await row(page, 'Source', 12).waitFor();
  for (const stage of /** @type {const} */ (['TTIR', 'TTGIR', 'LLVM IR'])) {
    const toggle = page.getByRole('button', { name: stage, exact: true });
    await toggle.click();
    await row(page, 'Source', 12).click();
    const tied = pane(page, stage).locator('[aria-selected=true]');
    await tied.first().waitFor();
    if (stage !== 'LLVM IR') {
      await tied.filter({ hasText: 'math.exp' }).first().click();
      await eventually(async () => assert.match((await selected(page, 'Source')).join(), /^weights = tl\.exp/));
      await eventually(async () => {
        // The location has a column, which leaves out the same line's `tl.max`.
        const instructions = (await selected(page, 'SASS')).join();
        assert.match(instructions, /MUFU\.EX2/);
        assert.doesNotMatch(instructions, /FMNMX|SHFL/);
      });
    }
    await toggle.click();
  }
});

test("Inductor's variants are one table, and open with the generated source", async (test) => {
  const page = await visit();
  await giveFolder(test, page, await filesOf('triton/inductor'));
  const table = page.getByRole('table', { name: 'Functions' });
  await table.getByRole('columnheader', { name: 'Occupancy' }).waitFor();
  const rows = table.getByRole('rowgroup').getByRole('row');
  await eventually(async () => {
    const [chosen, other] = await rows.allTextContents();
    assert.match(chosen, /XBLOCK=1024 num_warps=4.*100%$/);
    assert.match(other, /num_warps=8.*100%$/);
  });
  await rows.first().click();
  await pane(page, 'Source').getByText('tl.sigmoid(tmp0)').waitFor();
});
