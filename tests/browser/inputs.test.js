// What people really have, sound or not.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, give, giveFolder, openKernel, pane, read, row, selected, TOUR, visit } from './site.js';

/** @param {string} name */
const input = (name) => `tests/fixtures/inputs/${name}`;
/** @param {import('playwright-core').Page} page */
const kernelNames = (page) => page.getByRole('listbox').locator('b').allTextContents();

test('each kind of container opens, whatever it is called', async () => {
  const page = await visit();
  for (const name of ['zstd.fatbin', 'pair', 'libpair.a', 'pair.dll', 'pair-1.0-py3-none-any.whl', 'libstring.so']) {
    await give(page, { name: `${name}.txt`, buffer: read(input(name)) });
    await page.getByRole('heading', { name: `${name}.txt` }).waitFor();
    await eventually(async () => assert.deepEqual(await kernelNames(page), ['reverse', 'scale'], name));
  }
});

test('the overview shows where the bytes go, and a kernel stays open across architectures', async () => {
  const page = await visit();
  await give(page, input('zstd.fatbin'), input('libpair.so'));
  const parts = async () => (await page.locator('.chart').getByRole('rowheader').allTextContents()).sort();
  await eventually(async () => assert.deepEqual(await parts(), ['compute_90', 'sm_80', 'sm_90a']));
  await page.getByRole('button', { name: 'File', exact: true }).click();
  await eventually(async () => assert.deepEqual(await parts(), ['libpair.so', 'zstd.fatbin']));
  await openKernel(page, 'reverse');
  await page.getByRole('group', { name: 'Architecture' }).getByRole('button', { name: 'sm_80' }).click();
  await page.locator('.facts').getByText('sm_80', { exact: true }).waitFor();
  await pane(page, 'SASS').getByText('STS', { exact: true }).waitFor();
});

test('a folder brings its binary and its sources', async (context) => {
  const page = await visit();
  const files = { 'build/a.out': read(TOUR[0]), 'src/tour.cu': read(TOUR[1]), '.git/HEAD': 'ref', 'notes.pdf': '%PDF' };
  await giveFolder(context, page, files);
  await openKernel(page, 'damp');
  await pane(page, 'Source').getByText('0.97').waitFor();
});

test('PTX alone is tied to its source, and the SASS pane says why it is empty', async () => {
  const page = await visit();
  await give(page, input('pair.ptx'), 'tests/fixtures/src/pair.cu');
  await openKernel(page, 'scale');
  await row(page, 'Source', 3).click();
  await eventually(async () => assert.match((await selected(page, 'PTX')).join('\n'), /^mul\.f32/m));
  await pane(page, 'SASS').getByText('PTX is not machine code').waitFor();
});

test('what is not decoded says so', async () => {
  const page = await visit();
  await give(page, input('sm_35.32-bit.cubin'));
  await pane(page, 'SASS').getByText('sm_35 are not decoded').waitFor();
  await give(page, input('lto.fatbin'));
  await page.getByText('1 lto-ir image (not decoded)').waitFor();
});

test('a file that does not open says what it is, and what was open stays open', async () => {
  const page = await visit('#example=fp64&kernel=damp&line=19');
  await eventually(async () => assert.match((await selected(page, 'SASS')).join(), /DFMA/));
  /** @type {[string, Buffer, RegExp][]} */
  const cases = [
    ['nothing.cubin', Buffer.alloc(0), /nothing\.cubin is empty/],
    ['cut.cubin', read(TOUR[0]).subarray(0, 20_000), /cut\.cubin.*truncated/],
    ['cut.so', read(input('libpair.so')).subarray(0, 5000), /cut\.so.*truncated/],
    ['<b>paper.pdf', Buffer.from('%PDF-1.7'), /<b>paper\.pdf is a PDF document/],
    ['notes.txt', Buffer.from('Buy milk.'), /no CUDA device code in notes\.txt/],
    ['hip.o', read(input('hip.o')), /AMD HIP/],
  ];
  for (const [name, buffer, message] of cases) {
    await give(page, { name, buffer });
    await page.getByRole('alert').filter({ hasText: message }).waitFor();
    assert.match((await selected(page, 'SASS')).join(), /DFMA/, name);
  }
});

test('a damaged file among others is a warning', async () => {
  const page = await visit();
  await give(page, TOUR[0], { name: 'cut.cubin', buffer: read(TOUR[0]).subarray(0, 20_000) });
  await page
    .getByRole('group')
    .filter({ hasText: '1 problem while reading' })
    .getByRole('listitem')
    .filter({ hasText: /cut\.cubin.*truncated/ })
    .waitFor();
  await openKernel(page, 'damp');
});

test('names stream in, and their reading can be stopped and resumed', async () => {
  const page = await visit();
  // Each answer of the worker is held back, as if the images were large.
  await page.evaluate(() => {
    const send = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (/** @type {unknown} */ message) {
      setTimeout(() => send.call(this, message), 300);
    };
    // A click from outside could come too late on a busy machine.
    const watcher = new MutationObserver(() => {
      const stop = /** @type {HTMLElement | null} */ (document.querySelector('.index-bar button'));
      if (stop) watcher.disconnect();
      stop?.click();
    });
    watcher.observe(document.body, { childList: true, subtree: true });
  });
  const buffer = read(TOUR[0]);
  await give(page, ...Array.from({ length: 200 }, (_, index) => ({ name: `${index}.cubin`, buffer })));
  await page.getByRole('button', { name: 'Resume' }).waitFor();
  await page.waitForTimeout(1500);
  const stopped = await page.getByText(/Stopped at sm_90: \d+ of 200/).innerText();
  await page
    .getByText(`${(Number(stopped.match(/: (\d+)/)?.[1]) * 7).toLocaleString('en')} functions`, { exact: true })
    .waitFor();
  await page.getByRole('button', { name: 'Resume' }).click();
  await page.getByText('1,400 functions', { exact: true }).waitFor();
  await page.getByRole('searchbox').fill('TRANSPOSE float');
  await page.getByText('200 functions', { exact: true }).first().waitFor();
  assert.ok((await kernelNames(page)).length < 200, 'only the rows near the view are drawn');
});

test('when the worker dies, the page says so and opens the file again', async () => {
  const page = await visit();
  await give(page, ...TOUR);
  await openKernel(page, 'damp');
  await page.workers()[0].evaluate(() => void dispatchEvent(new MessageEvent('message', { data: {} })));
  await page
    .getByRole('alert')
    .filter({ hasText: /worker stopped.*opened again/s })
    .waitFor();
  await openKernel(page, 'saxpy');
  await pane(page, 'Source').getByText('make_float4').waitFor();
});
