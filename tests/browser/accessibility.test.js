// axe finds nothing serious on any screen, in either theme.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { AxeBuilder } from '@axe-core/playwright';
import { give, openKernel, pane, TOUR, visit } from './site.js';

/** Views of the examples, each with what it draws last and the part that the others lack. */
const ANSWERS = [
  ['spill&kernel=spill&line=46&drawer=findings', '.finding', '.drawer'],
  ['spill&kernel=spill&line=46&drawer=registers&lanes=1', '.drawer svg', '.drawer, .sass .row:nth-child(-n + 50)'],
  ['inlining&kernel=reduce&drawer=graph', '.graph svg', '.drawer'],
  ['occupancy&kernel=reduce&drawer=occupancy', '.drawer svg', '.drawer'],
  ['profile&kernel=transpose&line=61&drawer=profile', 'text=Why warps waited', '.drawer, .source .row.band'],
  ['bank-conflicts&kernel=transpose&line=61&drawer=prediction&block=32x32', '.lane-plot', '.drawer, .source .row.band'],
  ['compare&compare=newer', '.aligned-row', '.comparison'],
];

/** @param {import('playwright-core').Page} page */
async function seriousFindings(page, part = 'html') {
  const { violations } = await new AxeBuilder({ page })
    .include(part)
    .setLegacyMode()
    .options({ resultTypes: ['violations'] })
    .analyze();
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id} at ${nodes[0].target}: ${nodes[0].failureSummary}`);
}

for (const colorScheme of /** @type {const} */ (['light', 'dark'])) {
  test(`the ${colorScheme} theme`, async () => {
    const page = await visit('', { colorScheme, viewport: { width: 1440, height: 760 } });
    await give(page, { name: 'empty', buffer: Buffer.alloc(0) });
    await page.getByRole('alert').waitFor();
    const findings = await seriousFindings(page);

    await give(page, TOUR[0], TOUR[1]);
    await page.getByRole('cell', { name: /^damp/ }).waitFor();
    findings.push(...(await seriousFindings(page)));

    await openKernel(page, 'reduce');
    await page.getByRole('button', { name: 'Instruction mix' }).click();
    await pane(page, 'SASS').getByText('ISETP', { exact: true }).first().click();
    await page.getByRole('list', { name: /Inline chain/ }).waitFor();
    findings.push(...(await seriousFindings(page)));
    assert.deepEqual(findings, []);
  });

  test(`the answers in the ${colorScheme} theme`, async () => {
    const findings = [];
    for (const [fragment, selector, part] of ANSWERS) {
      const page = await visit(`#example=${fragment}`, { colorScheme, viewport: { width: 1100, height: 620 } });
      await page.locator(selector).first().waitFor();
      findings.push(...(await seriousFindings(page, part)).map((finding) => `${fragment}: ${finding}`));
      await page.close();
    }
    assert.deepEqual(findings, []);
  });
}
