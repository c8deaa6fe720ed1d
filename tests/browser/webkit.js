// A smoke test in WebKit, the engine of Safari, on what is in dist/. It is no part of the quick suite.
//
//   apt-get install webkit2gtk-driver xvfb xauth
//   xvfb-run node --test tests/browser/webkit.js

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { findProgram, ROOT, serve } from './harness.js';

const PATIENCE_MS = 120_000;

/** @returns {Promise<number>} */
function freePort() {
  const probe = createServer();
  return new Promise((resolve) => {
    probe.listen(0, '127.0.0.1', () => {
      const { port } = /** @type {import('node:net').AddressInfo} */ (probe.address());
      probe.close(() => resolve(port));
    });
  });
}

/**
 * Repeats an attempt until it neither throws nor yields nothing.
 * @param {string} what
 * @param {() => Promise<any>} attempt
 */
async function until(what, attempt) {
  let failure = '';
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await setTimeout(200)) {
    const result = await attempt().catch((error) => {
      failure = error.message;
    });
    if (result) return result;
  }
  assert.fail(`waited in vain for ${what}. ${failure}`);
}

const program = findProgram(['WebKitWebDriver']);
assert.ok(program, "WebKitWebDriver is not on the path: install Debian's webkit2gtk-driver");
const [server, port] = [await serve(), await freePort()];
const driver = spawn(program, [`--port=${port}`], { stdio: 'ignore' });

/**
 * One command of the WebDriver protocol.
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
async function command(path, body, method = body ? 'POST' : 'GET') {
  const response = await fetch(`http://127.0.0.1:${port}/${path}`, { method, body: JSON.stringify(body) });
  const { value } = /** @type {{value: any}} */ (await response.json());
  assert.ok(response.ok, `${value?.error}: ${value?.message}`);
  return value;
}

let session = '';
after(async () => {
  if (session) await command(session, undefined, 'DELETE');
  driver.kill();
  server.close();
});

/** @param {string} script @param {unknown[]} args */
const run = (script, ...args) => command(`${session}/execute/sync`, { script, args });

/**
 * The first element that holds some text, in the widget if the page has one, as the path of its commands.
 * @param {string} selector
 */
async function find(selector, text = '') {
  const search = `const root = document.querySelector('cubin-scope')?.shadowRoot ?? document;
    return [...root.querySelectorAll(arguments[0])].find((it) => it.textContent.includes(arguments[1]))`;
  const element = await until(`${selector} ${text}`, () => run(search, selector, text));
  return `${session}/element/${Object.values(element)[0]}`;
}

/**
 * An element can be drawn anew between finding it and clicking it.
 * @param {string} selector
 * @param {string} text
 */
function click(selector, text) {
  return until(`a click on ${text}`, async () => (await command(`${await find(selector, text)}/click`, {})) === null);
}

test('WebKit opens files, ties the panes together, and shows a profile, a comparison and the widget', async () => {
  await until('the driver', () => command('status'));
  session = `session/${(await command('session', { capabilities: {} })).sessionId}`;
  await command(`${session}/url`, { url: server.url });
  const files = ['tour.sm_90.cubin', 'tour.cu'].map((name) => join(ROOT, 'www/examples/tour', name));
  await command(`${await find('input[type=file]')}/value`, { text: files.join('\n') });
  await click('[role=option]', 'damp');
  await click('.source .literal', '0.97');
  await find('.sass [aria-selected=true]', 'DFMA');

  const band = await command(`${await find('.sass .band[aria-selected=false]')}/css/background-color`);
  assert.match(band, /^oklch/, 'light-dark() gives a row its colour');
  const marked = await run(`getSelection().selectAllChildren(document.querySelector('.sass .rows'));
    return String(getSelection())`);
  assert.match(marked, /DFMA/);
  assert.doesNotMatch(marked, /00a0/, 'marked text leaves out the gutters');

  for (const [question, selector, text] of [
    ['Which line is hot?', '.sass [aria-selected=true]', 'LDS'],
    ['What did my fix do?', '.aligned-row', 'LEA'],
  ]) {
    await click('.brand', 'cubinscope');
    await click('.welcome a', question);
    await find(selector, text);
  }
  await command(`${session}/url`, { url: `${server.url}docs/widget.html` });
  await run(`document.querySelector('cubin-scope').scrollIntoView()`);
  await find('.sass [aria-selected=true]', 'SHFL');
});
