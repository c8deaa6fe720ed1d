// Starts the installed `cubinscope` in a folder outside the checkout. `cargo xtask test` installs it from the wheel.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { ROOT } from './site.js';

/** @typedef {import('node:test').TestContext} TestContext */

const INSTALLED = join(ROOT, 'target/venv', process.platform === 'win32' ? 'Scripts' : 'bin', 'cubinscope');
const PROGRAM = process.env.CUBINSCOPE ?? INSTALLED;

/** @param {string} path From tests/fixtures. */
export const fixture = (path) => readFile(join(ROOT, 'tests/fixtures', path));

/**
 * @param {string} folder
 * @param {Record<string, string | Buffer>} files Contents by path.
 */
export async function put(folder, files) {
  for (const [path, contents] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), contents);
  }
}

/**
 * A folder that lasts as long as the test.
 * @param {TestContext} test
 * @param {Record<string, string | Buffer>} files
 */
export async function scratch(test, files = {}) {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'cubinscope-')));
  test.after(() => rm(folder, { recursive: true }));
  await put(folder, files);
  return folder;
}

/**
 * Runs the program to its end.
 * @param {string} cwd
 * @param {string[]} args
 */
export function run(cwd, ...args) {
  return spawnSync(PROGRAM, args, { cwd, encoding: 'utf8' });
}

/**
 * Runs the program until the test ends.
 * @param {TestContext} test
 * @param {string} cwd
 * @param {string[]} args
 */
export async function start(test, cwd, ...args) {
  const child = spawn(PROGRAM, [...args, '--no-browser'], { cwd });
  const program = { child, url: '', said: '' };
  child.stderr.on('data', (chunk) => (program.said += chunk));
  test.after(() => child.kill());
  const failed = once(child, 'close').then(([status]) => assert.fail(`status ${status}: ${program.said}`));
  [program.url] = await Promise.race([once(createInterface(child.stdout), 'line'), failed]);
  return program;
}
