// Profiles in the page. The figures are those of NVIDIA's reader, in tests/fixtures/profiles/*.expected.jsonl.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { eventually, give, pane, ROOT, row, selected, TOUR, visit } from './site.js';

/** @typedef {import('playwright-core').Page} Page */

/** @param {string} name */
const recording = (name) => `tests/fixtures/profiles/${name}`;

/** @param {Page} page */
const launches = (page) => page.getByRole('table', { name: 'Launches' }).locator('.rows [role=row]');

/**
 * @param {Page} page
 * @param {string} name
 */
const button = (page, name) => page.getByRole('button', { name, exact: true });

/**
 * @param {import('playwright-core').Locator} locator
 * @param {RegExp} pattern
 */
const shows = (locator, pattern) =>
  eventually(async () => assert.match((await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' ').trim(), pattern));

/**
 * @param {string} report
 * @param {string} kernel
 */
async function openLaunch(report, kernel) {
  const page = await visit();
  await give(page, recording(report));
  await launches(page).filter({ hasText: kernel }).first().click();
  await page.getByRole('region', { name: 'Profile' }).waitFor();
  return page;
}

test('one report brings its launches, its source, and heat in all three panes', async () => {
  const page = await visit();
  await give(page, recording('tour.small.ncu-rep'));
  await shows(launches(page), /^1 transpose<float, 32> 35\.5 µs 71\.4% 64 × 64 32 × 32 0 damp 14\.2 µs 28\.6%/);
  await launches(page).last().click();
  await shows(row(page, 'Source', 19), /83\.9% x\[i\] = x\[i\] \* 0\.97/);
  await shows(row(page, 'SASS', '0100'), /71\.4%.*F2F.*waits for 00b0/);
  await shows(pane(page, 'PTX').getByRole('row').filter({ hasText: 'cvt.f64.f32' }), /71\.4%/);
  assert.ok(await row(page, 'Source', 19).locator('.stacked .stall-memory').isVisible());

  const drawer = page.getByRole('region', { name: 'Profile' });
  await shows(drawer, /Achieved occupancy 73\.7% Theoretical occupancy 100\.0%/);
  await shows(drawer, /wait at the conversion .* for the load above it .* inferred/);
  await button(page, 'Show the cause').click();
  await eventually(async () => assert.match((await selected(page, 'SASS')).join(), /^LDG/));
});

test('a stall is explained by the instruction that has its samples', async () => {
  const page = await visit();
  await give(page, recording('warpgroup.ncu-repz'));
  await page.getByText('Profile', { exact: true }).click();
  await shows(page.getByRole('region', { name: 'Profile' }), /barrier \S+ The warp waits for its warpgroup's matrix/);
});

test('the next hottest line follows the chosen count', async () => {
  const page = await visit('#example=profile&kernel=transpose');
  const selects = (/** @type {RegExp} */ line) =>
    eventually(async () => assert.match((await selected(page, 'Source')).join(), line));
  await button(page, 'Next hottest line').click();
  await selects(/^tile\[/);
  await page.keyboard.press('h');
  await selects(/^out\[/);
  await page.getByLabel('Rank by').selectOption('bank-conflicts');
  await shows(row(page, 'Source', 61), /100\.0%/);
  await shows(row(page, 'Source', 59), /^[^%]*$/);
});

test('repeats can be stepped through and summed', async () => {
  const page = await openLaunch('patterns.ncu-repz', 'caller');
  await shows(page.locator('.launch-picker'), /of 3\)/);
  await shows(page.locator('.facts'), /Occupancy 100% at 256 threads/);
  await button(page, 'Sum repeats').click();
  await shows(page.locator('.facts'), /Duration 26\.2 µs/);
  await button(page, 'Overview').click();
  await shows(launches(page), /^0 gather 28\.0 µs 41\.0% .* 2 caller × 3 26\.2 µs 38\.4% varies 256 1 branchy/);
});

test('inlined code moves to its call site', async () => {
  const page = await openLaunch('tour.full.ncu-repz', 'reduce');
  await shows(page.locator('.hottest ol'), /warp_math\.cuh:4/);
  await button(page, 'By call site').click();
  await shows(page.locator('.hottest ol'), /^(?!.*warp_math).*tour\.cu:73/);
});

test("metrics are found by their names and by nvprof's", async () => {
  const page = await visit('#example=profile&kernel=damp&drawer=metrics');
  const [search, drawer] = [page.getByLabel('Search the metrics'), page.getByRole('region', { name: 'Metrics' })];
  await search.fill('time_duration.sum');
  await shows(drawer, /gpu__time_duration\.sum Duration 14,208 ns/);
  await search.fill('gld_efficiency');
  await shows(drawer, /ncu --metrics smsp__sass_average_data_bytes_per_sector_mem_global_op_ld\.pct/);
});

test('blanks explain themselves', async () => {
  const basic = await openLaunch('tour.basic.ncu-repz', 'damp');
  await shows(basic.getByRole('region', { name: 'Profile' }), /ncu --section SourceCounters/);
  const bare = await openLaunch('tour.no-lineinfo.ncu-repz', 'damp');
  await shows(bare.getByRole('region', { name: 'Profile' }), /-lineinfo/);
  await shows(row(bare, 'SASS', '0100'), /70\.3%/);
  await give(bare, recording('patterns.graph.ncu-repz'));
  await shows(bare.getByRole('region', { name: 'Profile' }), /graph .* measured as a whole/);
});

test('a table and its binary join in either order', async () => {
  const page = await visit();
  await give(page, recording('nvprof.txt'));
  await shows(page.getByRole('region', { name: 'Profile' }), /gld_efficiency Global Memory Load Efficiency 25 %/);
  await give(page, ...TOUR);
  await page.getByRole('option', { name: /^damp/ }).click();
  await shows(page.locator('.facts'), /Profile damp/);

  const other = await visit('#example=fp64&kernel=damp');
  await row(other, 'Source', 19).waitFor();
  await give(other, recording('patterns.source.csv'));
  await shows(other.getByRole('alert'), /not recorded from this binary/);
  assert.equal(await other.locator('.gutter-hot').count(), 0);
  await give(other, recording('nvprof.csv'));
  await shows(other.locator('.facts'), /Profile damp/);
});

test('a truncated report shows its whole launches', async () => {
  const page = await visit();
  const buffer = readFileSync(`${ROOT}/${recording('tour.small.ncu-rep')}`).subarray(0, -1000);
  await page.locator('input[type=file]').first().setInputFiles({ name: 'cut.ncu-rep', mimeType: '', buffer });
  await shows(launches(page), /^0 damp 14\.2 µs 100\.0% 16,384 256$/);
  await shows(page.locator('.overview .caution'), /truncated/);
});
