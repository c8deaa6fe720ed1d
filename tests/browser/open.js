// `cubinscope open`, from the wheel. It is timed, so `cargo xtask test` runs it after the other tests and alone.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cp, open, readFile, rm, symlink } from 'node:fs/promises';
import { request } from 'node:http';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { fixture, put, scratch, start } from './program.js';
import { blankPage, eventually, give, openKernel, pane, ROOT, row, selected, server } from './site.js';

/** @typedef {import('playwright-core').Page} Page */

// The edit makes floats of the double literals in `damp`, on line 19.
const [slow, fast] = await Promise.all(['cubins/tour.sm_90.cubin', 'diff/floats.cubin'].map(fixture));
const slowSource = String(await fixture('src/tour.cu'));
const fastSource = slowSource.replace('0.97 + 0.1', '0.97f + 0.1f');

/** @param {string} address */
async function load(address) {
  const page = await blankPage();
  await page.goto(address);
  return page;
}

/** @param {Page} page */
const buildLine = (page) => page.locator('.message.build').getByRole('status');

/**
 * @param {Page} page
 * @param {'Source' | 'SASS'} name
 * @param {RegExp} text
 */
const expectSelected = (page, name, text) =>
  eventually(async () => assert.match((await selected(page, name)).join(), text));

/** @param {import('node:test').TestContext} test */
async function watchTour(test) {
  const folder = await scratch(test, { 'tour.cubin': slow, 'src/tour.cu': slowSource });
  const program = await start(test, folder, 'open', 'tour.cubin', '--watch', '--source-dir', 'src');
  const page = await load(`${program.url}#list=1`);
  await openKernel(page, 'damp');
  await row(page, 'Source', 19).click();
  await expectSelected(page, 'SASS', /DFMA/);
  return { folder, program, page };
}

test('an edit shows within a second of the rebuild, on the same line, with what it changed', async (test) => {
  const { folder, program, page } = await watchTour(test);
  const times = [];
  for (let build = 2; build <= 6; build++) {
    const isFast = build % 2 === 0;
    await put(folder, { 'src/tour.cu': isFast ? fastSource : slowSource, 'tour.cubin': isFast ? fast : slow });
    const built = performance.now();
    await expectSelected(page, 'SASS', isFast ? /FFMA/ : /DFMA/);
    await expectSelected(page, 'Source', isFast ? /0\.97f / : /0\.97 /);
    times.push(Math.round(performance.now() - built));
    await buildLine(page).getByText(`Build ${build}.`).waitFor();
  }
  test.diagnostic(`milliseconds from the rebuild to the screen: ${times.join(', ')}`);
  // A busy machine can slow any one of them.
  assert(Math.min(...times) < 1000, `each of ${times} ms is over a second`);

  await eventually(async () => assert.match(await buildLine(page).innerText(), /damp: .*-fp64-in-float.*1 changed/));
  assert.match(program.said, /Build 6\. damp: /);
  await page.getByRole('button', { name: 'Compare', exact: true }).click();
  await page.getByText('-fp64-in-float').first().waitFor();
  await put(folder, { 'tour.cubin': slow });
  await page.getByText('+fp64-in-float').first().waitFor();
});

test('a selected instruction gives way to its source line', async (test) => {
  const { folder, page } = await watchTour(test);
  await pane(page, 'SASS').getByText('DFMA').click();
  await eventually(async () => assert.match(page.url(), /offset=/));
  await put(folder, { 'tour.cubin': fast });
  await expectSelected(page, 'SASS', /FFMA/);
});

test('a missing, empty or half-written file keeps the last good view', async (test) => {
  const { folder, page } = await watchTour(test);
  for (const [contents, reason] of /** @type {const} */ ([
    [fast.subarray(0, fast.length >> 1), /last good build.*tour\.cubin/],
    [Buffer.alloc(0), /last good build.*empty/],
    [undefined, /last good build.*cannot read/],
  ])) {
    await (contents ? put(folder, { 'tour.cubin': contents }) : rm(join(folder, 'tour.cubin')));
    await eventually(async () => assert.match(await buildLine(page).innerText(), reason));
    await expectSelected(page, 'SASS', /DFMA/);
  }
  await page.reload();
  await openKernel(page, 'spill');
  await pane(page, 'SASS').getByText('LDG').first().waitFor();
  await put(folder, { 'tour.cubin': fast });
  await buildLine(page).getByText('Build 2.').waitFor();
});

test("a cache gains its new kernels, and stays on its own with Inductor's source", async (test) => {
  const folder = await scratch(test);
  await cp(join(ROOT, 'tests/fixtures/triton/inductor'), join(folder, 'cache'), { recursive: true });
  const page = await load(`${(await start(test, folder, 'open', 'cache', '--watch')).url}#list=1`);
  await page
    .getByRole('listbox')
    .getByRole('option', { name: /num_warps=8/ })
    .click();
  await pane(page, 'Source').getByText('tl.sigmoid(tmp0)').waitFor();
  await cp(join(ROOT, 'tests/fixtures/recorded/triton-cache'), join(folder, 'cache/a'), { recursive: true });
  await page
    .getByRole('listbox')
    .getByRole('option', { name: /softmax/ })
    .waitFor();
  await page
    .getByRole('listbox')
    .getByRole('option', { name: /num_warps=8/, selected: true })
    .waitFor();
});

test('a plain FILE opens, takes a build to compare with, and is read anew on reload', async (test) => {
  const folder = await scratch(test, { 'tour.cubin': slow });
  const program = await start(test, folder, 'tour.cubin');
  await eventually(async () => assert.match(program.said, /ssh -N -L (\d+):127\.0\.0\.1:\1 /));
  const page = await load(`${program.url}#kernel=damp&line=19`);
  await expectSelected(page, 'SASS', /DFMA/);
  await give(page, { name: 'tour.cu', buffer: Buffer.from(slowSource) });
  await expectSelected(page, 'Source', /0\.97/);
  await put(folder, { 'tour.cubin': fast });
  await page.reload();
  await expectSelected(page, 'SASS', /FFMA/);
  await page.getByRole('button', { name: 'Compare with…' }).click();
  await give(page, { name: 'slow.cubin', buffer: slow });
  await page.getByText('+fp64-in-float').first().waitFor();
});

test('a file of a gigabyte is not copied', { skip: process.platform !== 'linux' }, async (test) => {
  const folder = await scratch(test, { 'libbig.so': await fixture('inputs/libpair.so') });
  const file = await open(join(folder, 'libbig.so'), 'r+');
  await file.truncate(1 << 30);
  await file.close();
  const program = await start(test, folder, 'open', 'libbig.so', '--watch');
  const page = await load(program.url);
  await page.getByRole('listbox').getByRole('option').first().click();
  await pane(page, 'SASS').getByText('EXIT').first().waitFor();
  const [, peak] = /VmHWM:\s+(\d+)/.exec(await readFile(`/proc/${program.child.pid}/status`, 'utf8')) ?? [];
  assert(Number(peak) < 100 << 10, `it took ${peak} KiB`);
});

test('it works through a tunnel on another port, and outlasts a break in it', async (test) => {
  const folder = await scratch(test, { 'tour.cubin': slow });
  const address = new URL((await start(test, folder, 'open', 'tour.cubin', '--watch')).url);
  const { port } = address;
  /** @type {import('node:net').Socket[]} */
  const sockets = [];
  let isUp = true;
  const tunnel = createServer((near) => {
    if (!isUp) return near.destroy();
    const far = connect(Number(port), '127.0.0.1');
    for (const socket of [near, far]) sockets.push(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  }).listen(0, '127.0.0.1');
  await once(tunnel, 'listening');
  test.after(() => tunnel.close());
  address.port = String(/** @type {import('node:net').AddressInfo} */ (tunnel.address()).port);
  const page = await load(`${address}#kernel=damp&line=19`);
  await expectSelected(page, 'SASS', /DFMA/);

  isUp = false;
  for (const socket of sockets) socket.destroy();
  await buildLine(page).getByText('does not answer').waitFor();
  await put(folder, { 'tour.cubin': fast });
  isUp = true;
  await expectSelected(page, 'SASS', /FFMA/);
});

/**
 * The status of a request to our own server, with its path and headers exactly as given.
 * @param {string} address
 * @param {import('node:http').RequestOptions} options
 */
async function statusOf(address, options) {
  const [response] = await once(request(address, { agent: false, ...options }).end(), 'response');
  response.resume();
  return response.statusCode;
}

test('only its own page, at its secret address, is answered', async (test) => {
  const folder = await scratch(test, { 'tour.cubin': slow, 'notes.txt': 'private' });
  const [{ url }, other] = [await start(test, folder, 'open', '.'), await start(test, folder, 'open', '.')];
  const { pathname, host, port } = new URL(url);
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  assert.equal(await statusOf(url, { headers: { Origin: `http://${host}` } }), 200);
  assert.equal(await statusOf(url, { headers: { Host: 'localhost:9' } }), 200);

  for (const Host of [`example.test:${port}`, `localhost.example.test:${port}`, `example.test@${host}`]) {
    assert.equal(await statusOf(url, { headers: { Host } }), 403, Host);
  }
  for (const Origin of ['null', 'http://example.test', 'http://127.0.0.1', `https://${host}`]) {
    assert.equal(await statusOf(`${url}open/a`, { method: 'POST', headers: { Origin } }), 403, Origin);
  }
  const files = ['tour.cubin', 'notes.txt', '../notes.txt', '%2e%2e/notes.txt', join(folder, 'notes.txt')];
  const outside = ['/', '/index.html', '/news/0', '//', new URL(other.url).pathname, `${pathname.slice(0, -2)}/`];
  for (const path of [...outside, ...files.map((file) => pathname + file)]) {
    assert.equal(await statusOf(url, { path }), 404, path);
  }
  assert.equal(await statusOf(`${url}open/a`, { method: 'POST' }), 400);

  const stranger = await load(`${server.url}icon.svg`);
  const read = (/** @type {string} */ address) =>
    fetch(address, { mode: 'no-cors' }).then(
      () => 'loaded',
      () => 'refused',
    );
  assert.equal(await stranger.evaluate(read, `${url}news/0`), 'refused');
  if (process.platform === 'linux') {
    const listening = `0100007F:${Number(port).toString(16).toUpperCase().padStart(4, '0')} 00000000:0000`;
    assert((await readFile(`/proc/${other.child.pid}/net/tcp`, 'utf8')).includes(listening));
  }
});

/** PTX whose one kernel records this path. @param {string} path */
const recording = (path) => `.version 8.0
.target sm_90
.address_size 64
.file 1 "${path}"
.visible .entry k()
{
.loc 1 1 0
ret;
}
`;

test('a recorded path is shown only if it is text in the folders that were named', async (test) => {
  const top = await scratch(test, {
    'project/k.cu': 'the text',
    'project/.env': 'the text',
    'project/data.cu': 'the text\0',
    'elsewhere/secret.cu': 'the text',
  });
  await symlink(join(top, 'elsewhere/secret.cu'), join(top, 'project/link.cu'));
  const refused = /outside the folders/;
  for (const [recorded, args, expected] of /** @type {const} */ ([
    [`${top}/project/k.cu`, ['k.ptx'], /the text/],
    [`${top}/elsewhere/secret.cu`, ['k.ptx'], refused],
    [`${top}/project/../elsewhere/secret.cu`, ['k.ptx'], refused],
    [`${top}/project/link.cu`, ['k.ptx'], refused],
    [`${top}/project/link.cu`, ['.'], refused],
    [`${top}/project/.env`, ['k.ptx'], refused],
    [`${top}/project/data.cu`, ['k.ptx'], /is not text/],
    [`${top}/elsewhere/secret.cu`, ['k.ptx', '--source-dir', '../elsewhere'], /the text/],
  ])) {
    await put(top, { 'project/k.ptx': recording(recorded) });
    const program = await start(test, join(top, 'project'), 'open', ...args);
    await eventually(async () => assert(program.said.includes(join(top, 'project'))));
    const page = await load(program.url);
    await pane(page, 'Source').getByText(expected).waitFor();
    assert.equal(await page.getByText('the text', { exact: true }).count(), expected.test('the text') ? 1 : 0);
    await page.close();
  }
});
