// axe finds nothing serious on any screen, in either theme.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { AxeBuilder } from '@axe-core/playwright';
import { give, openKernel, pane, server, TOUR, visit } from './site.js';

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

/**
 * The themes differ only in colour, so the dark one is checked only for that.
 * @param {import('playwright-core').Page} page
 */
async function seriousFindings(page, part = 'html') {
  const findings = [];
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    const axe = new AxeBuilder({ page })
      .include(part)
      .setLegacyMode()
      .options({ resultTypes: ['violations'] });
    if (colorScheme === 'dark') axe.withRules(['color-contrast', 'link-in-text-block']);
    for (const { id, impact, nodes } of (await axe.analyze()).violations) {
      if (impact === 'serious' || impact === 'critical') {
        findings.push(`${colorScheme}: ${id} at ${nodes[0].target}: ${nodes[0].failureSummary}`);
      }
    }
  }
  return findings;
}

test('the first screen, the overview and a kernel', async () => {
  const page = await visit('', { viewport: { width: 1440, height: 760 } });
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

test('the answers', async () => {
  const page = await visit('', { viewport: { width: 1100, height: 620 } });
  const findings = [];
  for (const [fragment, selector, part] of ANSWERS) {
    await page.goto(`${server.url}#example=${fragment}`);
    await page.locator(selector).first().waitFor();
    findings.push(...(await seriousFindings(page, part)).map((finding) => `${fragment}: ${finding}`));
    await page.getByRole('button', { name: 'cubinscope' }).click();
    await page.locator('.welcome').waitFor();
  }
  assert.deepEqual(findings, []);
});
