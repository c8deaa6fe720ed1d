// <cubin-scope> in someone else's page.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { AxeBuilder } from '@axe-core/playwright';
import { elsewhere, host, publish, TOUR_FILES, visitHost } from './host.js';
import { eventually, pane, row, selected, server } from './site.js';

/** @typedef {import('playwright-core').Page} Page */

const CUBIN = '/www/examples/tour/tour.sm_90.cubin';
const DAMP = `<cubin-scope ${TOUR_FILES} kernel="damp" arch="sm_90" panes="source,sass" line="19"></cubin-scope>`;

/** @param {Page} page @param {RegExp} pattern */
const selects = (page, pattern) => eventually(async () => assert.match((await selected(page, 'SASS')).join(), pattern));

/** @param {Page} page @param {Record<string, string>} attributes */
const set = (page, attributes) =>
  page.locator('cubin-scope').evaluate((scope, attributes) => {
    for (const [name, value] of Object.entries(attributes)) scope.setAttribute(name, value);
  }, attributes);

test('several share one download and one compile, start when seen, and end when removed', async () => {
  const page = await visitHost(`${DAMP}<div style="height: 3000px"></div>
    <cubin-scope id="far" ${TOUR_FILES} kernel="reduce" line="73"><p>A picture of it</p></cubin-scope>`);
  await selects(page, /DFMA/);
  assert.equal(await pane(page, 'PTX').count(), 0);
  assert.equal(page.workers().length, 1);
  assert.ok(await page.getByText('A picture of it').isVisible());

  await page.locator('#far').scrollIntoViewIfNeeded();
  await selects(page, /DFMA.*SHFL/);
  assert.ok(await page.getByText('A picture of it').isHidden());
  assert.equal(await page.evaluate('compiles'), 2, 'the page and the worker');
  assert.deepEqual(server.requests, ['GET cubinscope.js']);
  assert.equal(host.requests.filter((path) => path === CUBIN).length, 1);

  await page.evaluate(`window.far = document.querySelector('#far'); far.remove()`);
  await eventually(async () => assert.equal(page.workers().length, 1));
  await page.evaluate('document.body.prepend(far); scrollTo(0, 0)');
  await selects(page, /SHFL.*DFMA/);
});

test('it follows its attributes, and reports the selection', async () => {
  const page = await visitHost(DAMP);
  await selects(page, /DFMA/);
  const [worker] = page.workers();
  await set(page, { kernel: 'reduce', line: '73', panes: 'source,ptx,sass' });
  await selects(page, /SHFL/);
  assert.deepEqual(page.workers(), [worker], 'a new view does not open the file again');

  const shuffle = pane(page, 'SASS').getByRole('row', { selected: true }).filter({ hasText: 'SHFL' }).first();
  const offset = Number.parseInt((await shuffle.locator('.number').textContent()) ?? '', 16);
  await shuffle.locator('.number').click();
  await eventually(async () => {
    /** @type {import('../../pkg/cubinscope.js').CubinSelection} */
    const selection = await page.evaluate('events.at(-1).detail');
    assert.deepEqual([selection.pane, selection.offset, selection.arch], ['sass', offset, 'sm_90']);
    assert.match(selection.demangled, /reduce/);
    assert.equal(selection.chain.at(-1)?.line, 73);
    assert.deepEqual(await page.evaluate(`document.querySelector('cubin-scope').selection`), selection);
  });

  await set(page, { arch: 'sm_80' });
  await page.getByRole('alert').getByText('no code for').waitFor();
  await set(page, { src: '/tests/fixtures/cubins/tour.sm_80.cubin', kernel: 'damp', line: '19' });
  await selects(page, /DFMA/);
  assert.equal(await page.evaluate('events.at(-1).detail.arch'), 'sm_80');
  await eventually(async () => assert.equal(page.workers().length, 1));
});

test('a script opens bytes and files, and hears why it could not', async () => {
  const page = await visitHost('');
  const outcomes = await page.evaluate(`(async () => {
    const bytes = new Uint8Array(await (await fetch('${CUBIN}')).arrayBuffer());
    const source = new File([await (await fetch('/www/examples/tour/tour.cu')).text()], 'tour.cu');
    const scope = document.body.appendChild(document.createElement('cubin-scope'));
    scope.setAttribute('kernel', 'damp');
    scope.setAttribute('line', '19');
    const outcome = (promise) => promise.then(() => 'opened', (error) => error.name + ': ' + error.message);
    const refused = [await outcome(scope.open('a.cubin')), await outcome(scope.open(bytes.slice(0, 99)))];
    const overtaken = outcome(scope.open(bytes));
    return [...refused, await outcome(scope.open(bytes, { sources: [source] })), await overtaken];
  })()`);
  assert.match(String(outcomes), /^TypeError: .*src attribute.*,Error: .+,opened,AbortError/s);
  await selects(page, /DFMA/);
  assert.match((await selected(page, 'Source')).join(), /0\.97/);
});

test("it leaves the page's focus, scroll, keys, title and address alone", async () => {
  const page = await visitHost(`<input id="own" autofocus><div style="height: 700px"></div>${DAMP}
    <script>keys = []; addEventListener('keydown', (event) => keys.push(event.key + event.defaultPrevented))</script>`);
  await selects(page, /DFMA/);
  const state = '[document.activeElement.id, scrollY, location.href, history.length, document.title]';
  /** @type {unknown[]} */
  const before = await page.evaluate(state);
  assert.deepEqual(before.slice(0, 3), ['own', 0, `${host.url}/`]);
  await page.evaluate('document.activeElement.blur()');
  await page.keyboard.type('?3');
  assert.equal(await page.getByRole('dialog').count(), 0);

  await row(page, 'Source', 19).click();
  await page.keyboard.press('f');
  await pane(page, 'Source').locator('input:focus').waitFor();
  await page.keyboard.type('np');
  assert.deepEqual(await page.evaluate('keys'), ['?false', '3false']);
  assert.deepEqual(/** @type {unknown[]} */ (await page.evaluate(state)).slice(2), before.slice(2));
});

test('its list of keys stays inside it', async () => {
  const page = await visitHost(`<button>Own</button>${DAMP}`);
  await row(page, 'Source', 19).click();
  await page.keyboard.press('?');
  const keys = page.getByRole('dialog', { name: 'Keys' });
  const [inner, outer] = [await keys.boundingBox(), await page.locator('cubin-scope').boundingBox()];
  assert.ok(inner && outer && inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height);
  await page.getByRole('button', { name: 'Own' }).click();
  await keys.press('Escape');
  await keys.waitFor({ state: 'detached' });
});

test('it shows a profile and a diff in a column of 600 pixels, with room for the code', async () => {
  const options = { viewport: { width: 616, height: 700 } };
  const profile = 'profile="/tests/fixtures/profiles/tour.small.ncu-rep"';
  const profiled = await visitHost(DAMP.replace('kernel=', `${profile} kernel=`), options);
  await selects(profiled, /DFMA/);
  await row(profiled, 'Source', 19).getByText('%').first().waitFor();
  for (const name of /** @type {const} */ (['Source', 'SASS'])) {
    const [code, whole] = await Promise.all(
      [pane(profiled, name).locator('.row .text').first(), pane(profiled, name)].map((part) => part.boundingBox()),
    );
    assert.ok(code && whole && whole.x + whole.width - code.x >= 170, `${name} has room`);
  }

  const builds = `src="/tests/fixtures/diff/edited.cubin" baseline="${CUBIN}"`;
  const compared = await visitHost(`<cubin-scope ${builds} kernel="damp"></cubin-scope>`, options);
  const code = compared.getByRole('grid', { name: 'Old and new code' });
  await code.locator('.old.lone', { hasText: 'DFMA' }).waitFor();
  assert.ok(((await code.boundingBox())?.height ?? 0) >= 200);
});

test("the page's styles do not reach in, and it fits a phone", async () => {
  const hostile = `<style>* { font: italic 40px/3 serif !important; color: red !important; letter-spacing: 9px;
    text-transform: uppercase; direction: rtl; height: auto; --paper: red; --size: 0; --row: 90px; }</style>`;
  const pictures = [];
  for (const style of ['', hostile]) {
    const page = await visitHost(style + DAMP, { viewport: { width: 360, height: 700 } });
    await selects(page, /DFMA/);
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 360);
    await row(page, 'Source', 19).waitFor();
    pictures.push(
      await page.evaluate(`[...document.querySelector('cubin-scope').shadowRoot.querySelectorAll('h1, .pane, .chip')]
        .map((element) => {
          const { font, color, width, height, letterSpacing, direction } = getComputedStyle(element);
          return [font, color, width, height, letterSpacing, direction].join();
        })`),
    );
  }
  assert.deepEqual(pictures[1], pictures[0]);
});

test('it follows the system, the theme attribute, the page and CSS variables', async () => {
  const page = await visitHost(DAMP, { colorScheme: 'dark', viewport: { width: 616, height: 700 } });
  await selects(page, /DFMA/);
  const paper = () =>
    page.evaluate(`getComputedStyle(document.querySelector('cubin-scope').shadowRoot.querySelector('.widget'))
      .backgroundColor`);
  const dark = await paper();
  assert.notEqual(dark, 'rgb(255, 255, 255)');
  await set(page, { theme: 'light' });
  assert.equal(await paper(), 'rgb(255, 255, 255)');
  const { violations } = await new AxeBuilder({ page }).include('cubin-scope').analyze();
  assert.deepEqual(
    violations.filter(({ impact }) => impact === 'serious' || impact === 'critical'),
    [],
  );
  await set(page, { theme: 'page' });
  assert.equal(await paper(), 'rgb(255, 255, 255)');
  await page.addStyleTag({ content: 'body { color-scheme: dark }' });
  assert.equal(await paper(), dark);
  await page.addStyleTag({ content: ':root { --cubinscope-background: rgb(1, 2, 3) }' });
  assert.equal(await paper(), 'rgb(1, 2, 3)');
});

test('a file that cannot be loaded gives a message that names the fix', async () => {
  publish('/lost.cubin', '<!doctype html><title>Home</title>', { 'Content-Type': 'text/html' });
  const page = await visitHost('<cubin-scope kernel="damp" line="19">Its own content</cubin-scope>');
  const says = (/** @type {RegExp} */ pattern) => page.getByRole('alert').filter({ hasText: pattern }).waitFor();
  await says(/needs a src/);
  for (const [src, pattern] of /** @type {const} */ ([
    ['/absent.cubin', /absent\.cubin.*404.*Check the path/],
    [elsewhere.url + CUBIN, /CORS.*Access-Control-Allow-Origin/],
    ['/lost.cubin', /a web page in its place/],
    ['/www/examples/tour/tour.cu', /source text.*sources/],
  ])) {
    await set(page, { src });
    await says(pattern);
    assert.match(await page.evaluate('events.at(-1).detail.message'), pattern);
    assert.ok(await page.getByText('Its own content').isVisible());
  }
  await set(page, { src: `${elsewhere.url + CUBIN}?cors`, sources: 'absent.cu' });
  await selects(page, /DFMA/);
  await says(/absent\.cu.*404/);
});

test('it runs under the documented policy, and names what a stricter one lacks', async () => {
  const script = `default-src 'none'; script-src ${new URL(server.url).origin}`;
  await selects(
    await visitHost(DAMP, { policy: `${script} 'wasm-unsafe-eval'; worker-src blob:; connect-src 'self'` }),
    /DFMA/,
  );
  for (const [policy, fix] of [
    [`${script}; worker-src blob:; connect-src 'self'`, "'wasm-unsafe-eval' in script-src"],
    [`${script} 'wasm-unsafe-eval'; connect-src 'self'`, 'worker-src blob:'],
    [`${script} 'wasm-unsafe-eval'; worker-src blob:`, `Add ${host.url} to its connect-src`],
  ]) {
    const page = await visitHost(DAMP, { policy });
    assert.ok((await page.getByRole('alert').textContent())?.includes(fix), fix);
  }
});

test('a comparison takes a part of a name, and fails on a baseline that cannot be read', async () => {
  const newer = 'src="/tests/fixtures/diff/edited.cubin"';
  const page = await visitHost(`<cubin-scope ${newer} baseline="${CUBIN}" kernel="dam"></cubin-scope>`);
  await page.locator('.old.lone', { hasText: 'DFMA' }).waitFor();

  const broken = await visitHost(`<cubin-scope ${newer} baseline="/www/icon.svg"></cubin-scope>`);
  await broken.getByRole('alert').getByText('icon.svg').waitFor();
  assert.deepEqual(await broken.evaluate('events.map(({ type }) => type)'), ['cubin-error']);
});

test('on a phone, the drawer is in view and only it and the panes scroll', async () => {
  const widget = `<cubin-scope ${TOUR_FILES} kernel="damp" line="19" drawer="findings"></cubin-scope>`;
  const page = await visitHost(widget, { viewport: { width: 390, height: 844 } });
  const finding = await page.locator('.finding').first().boundingBox();
  const frame = await page.locator('cubin-scope').boundingBox();
  assert.ok(finding && frame && finding.y + 40 < frame.y + frame.height);
  assert.ok(await page.locator('.screen').evaluate((screen) => screen.scrollHeight <= screen.clientHeight));
});
