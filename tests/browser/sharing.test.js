// The forms that the site takes besides itself: a zip in a widget, one file on a disk, and the manual.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { publish, visitHost } from './host.js';
import { blankPage, give, openKernel, ROOT, read, selects, server, TOUR, visit } from './site.js';

test('Embed says what the zip discloses, and its snippet shows the same view', async () => {
  const site = await visit('#example=fp64&kernel=damp&line=19&panes=source,sass');
  await site.getByRole('button', { name: 'Embed' }).click();
  const dialog = site.getByRole('dialog', { name: 'Embed' });
  const disclosed = (/** @type {string} */ title) => dialog.locator(`dt:has-text("${title}") + dd`);
  const embed = async () => {
    const download = site.waitForEvent('download');
    await dialog.getByRole('button', { name: 'Download damp.zip' }).click();
    publish('/damp.zip', await readFile(await (await download).path()));
    return visitHost((await dialog.locator('pre').innerText()).replace(/<script.*/, ''));
  };
  assert.match(await disclosed('other functions').innerText(), /saxpy/);
  assert.match(await disclosed('whole text').innerText(), /tour\.cu/);
  assert.match(await disclosed('paths').innerText(), /warp_math\.cuh/);
  const page = await embed();
  await selects(page, 'SASS', /DFMA/);
  await selects(page, 'Source', /0\.97/);

  await dialog.getByLabel('Include the source files').uncheck();
  await disclosed('whole text').waitFor({ state: 'detached' });
  await (await embed()).getByText('but no source text').waitFor();
});

test('the site in one file works from a disk, and loads nothing', async () => {
  const page = await blankPage({ offline: true });
  /** @type {string[]} */
  const trouble = [];
  page.on('request', (request) => trouble.push(request.url()));
  page.on('console', (message) => trouble.push(message.text()));
  const address = pathToFileURL(join(ROOT, 'dist/cubinscope.html')).href;
  await page.goto(address);
  await page.getByRole('link', { name: 'Where did FP64 come from?' }).click();
  await selects(page, 'SASS', /DFMA/);
  await page.getByRole('button', { name: 'cubinscope' }).click();
  await give(page, ...TOUR);
  await openKernel(page, 'reduce');
  await page.getByRole('button', { name: 'Embed' }).click();
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Download cubinscope.js' }).click();
  assert.ok(read('dist/cubinscope.js').equals(await readFile(await (await download).path())));
  assert.deepEqual(
    trouble.filter((text) => !text.startsWith('blob:') && text !== address),
    [],
  );
});

test("the widget's page of the manual has it running", async () => {
  const page = await blankPage();
  await page.goto(`${server.url}docs/widget.html`);
  await selects(page, 'Source', /warp_sum/);
  await selects(page, 'SASS', /SHFL/);
});

test('Embed says that the zip leaves the profile out', async () => {
  const page = await visit('#example=profile&kernel=damp');
  await page.getByRole('button', { name: 'Embed' }).click();
  await page.getByText('the code without the profile').waitFor();
});
