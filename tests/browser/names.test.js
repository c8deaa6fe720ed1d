// Long names that differ deep inside, or only at their end.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, give, openKernel, pane, visit } from './site.js';

const INSTANCES = 'tests/fixtures/instances/instances.0.fatbin';
const TEMPLATE = 'multiply_and_accumulate_with_epilogue';

test('instances stand under their template with the part that differs, and share one finding', async () => {
  const page = await visit();
  await give(page, INSTANCES);
  const list = page.getByRole('listbox');
  await eventually(async () => {
    assert.deepEqual(await list.locator('.template strong').allTextContents(), [TEMPLATE]);
    const differences = await list.locator('.instance .traits > span').allTextContents();
    assert.deepEqual(differences.map((text) => text.match(/\w+, \d+, \w+>$/)?.[0]).sort(), [
      'double, 32, true>',
      'float, 32, false>',
      'float, 32, true>',
      'float, 64, false>',
    ]);
  });
  const findings = page.getByRole('list', { name: /^Findings/ }).getByRole('button', { name: /^division/ });
  await eventually(async () => assert.match(await findings.innerText(), /and 3 more/));
});

test('a long name is shown to its end, on a laptop and on a phone', async () => {
  for (const width of [1366, 390]) {
    const page = await visit('', { viewport: { width, height: 844 } });
    await give(page, INSTANCES);
    for (const place of [page.getByRole('listbox'), page.getByRole('table', { name: 'Functions' })]) {
      const [name, frame] = [await place.getByText(/_relu_17$/).boundingBox(), await place.boundingBox()];
      assert.ok(name && frame && name.x + name.width <= frame.x + frame.width);
    }
  }
});

test("PTX leaves a long name out of each parameter's, but not out of a copy", async () => {
  const page = await visit('#example=local-array', { permissions: ['clipboard-read', 'clipboard-write'] });
  await openKernel(page, 'local_histogram');
  await pane(page, 'PTX').getByRole('row').filter({ hasText: '[…_param_2]' }).click();
  await page.waitForURL(/ptx=/);
  await pane(page, 'PTX').getByRole('row', { selected: true }).waitFor();
  await page.keyboard.press('c');
  await page.getByText('Copied 1 line').waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /\[_Z15local_histogramiPKiPi_param_2\]/);
});
