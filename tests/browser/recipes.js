// Builds and loads the recipes of docs/widget.md, the notebook of docs/python.md, and the packed npm package.
// `cargo xtask recipes` runs it.

import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { serve } from './harness.js';
import { blankPage, eventually, ROOT, row, selected, TOUR } from './site.js';

const scratch = await mkdtemp(join(tmpdir(), 'cubinscope-'));
after(() => rm(scratch, { recursive: true, maxRetries: 3 }));

/**
 * @param {string} cwd
 * @param {string} program
 * @param {string[]} args
 */
const run = (cwd, program, ...args) =>
  promisify(execFile)(program, args, { cwd }).catch((error) => assert.fail(error.message + error.stdout));

const zipPath = join(scratch, 'reduce.zip');
const extract = ['extract', TOUR[0], '--kernel', 'reduce', '--source-dir', dirname(TOUR[0]), '-o', zipPath];
await run(ROOT, 'cargo', 'run', '--quiet', '--package', 'cubinscope', '--', ...extract);
const zip = await readFile(zipPath);
const script = await readFile(join(ROOT, 'pkg/cubinscope.js'));
const manual = await readFile(join(ROOT, 'docs/widget.md'), 'utf8');

/** @param {string} markdown */
const codeBlocks = (markdown) => [...markdown.matchAll(/^```\w+\n(.*?)^```/gms)].map((match) => match[1]);

/** The code blocks under a heading of the manual. @param {string} title */
const recipe = (title) => codeBlocks(manual.split(/^### /m).find((section) => section.startsWith(title)) ?? '');

/**
 * @param {string} name
 * @param {Record<string, string | Buffer>} files Contents by path.
 */
async function project(name, files) {
  const folder = join(scratch, name);
  for (const [path, contents] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), contents);
  }
  return folder;
}

/** Opens a page, and keeps its theme from loading anything from the internet. @param {string} address */
async function load(address) {
  const page = await blankPage();
  await page.route(
    (url) => url.protocol.startsWith('http') && url.hostname !== '127.0.0.1',
    (route) => route.abort(),
  );
  await page.goto(address);
  return page;
}

/**
 * @param {import('playwright-core').Page} page
 * @param {string} name Of its picture, which is taken if `SCREENSHOTS` names a folder.
 */
async function expectWidget(page, name) {
  await page.locator('cubin-scope').scrollIntoViewIfNeeded();
  await eventually(async () => assert.match((await selected(page, 'SASS')).join(), /SHFL/));
  await eventually(async () => assert.match((await selected(page, 'Source')).join(), /warp_sum/));
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

/**
 * @param {import('node:test').TestContext} test
 * @param {string} folder
 */
async function expectSite(test, folder, path = 'index.html') {
  const server = await serve(folder);
  test.after(server.close);
  const page = await load(server.url + path);
  await expectWidget(page, test.name.replace(/\W+/g, '-'));
  return page;
}

test('plain HTML', async (test) => {
  const files = { 'index.html': recipe('Plain HTML')[0], 'cubinscope.js': script, 'reduce.zip': zip };
  await expectSite(test, await project('plain', files));
});

test('MkDocs', async (test) => {
  const [settings, element] = recipe('MkDocs');
  const folder = await project('mkdocs', {
    'mkdocs.yml': `site_name: Kernels\ntheme: {name: mkdocs, highlightjs: false}\n${settings}`,
    'docs/reduce.md': `# Reduce\n\n${element}`,
    'docs/cubinscope.js': script,
    'docs/reduce.zip': zip,
  });
  await run(folder, 'mkdocs', 'build', '--strict');
  await expectSite(test, join(folder, 'site'), 'reduce/index.html');
});

test('Sphinx', async (test) => {
  const [settings, element] = recipe('Sphinx');
  const folder = await project('sphinx', {
    'conf.py': `project = "Kernels"\n${settings}`,
    'index.rst': `Reduce\n======\n\n${element}`,
    '_static/cubinscope.js': script,
    '_static/reduce.zip': zip,
  });
  await run(folder, 'sphinx-build', '-W', '.', '_build');
  await expectSite(test, join(folder, '_build'));
});

test('mdBook', async (test) => {
  const [settings, element] = recipe('mdBook');
  const folder = await project('mdbook', {
    'book.toml': `[book]\ntitle = "Kernels"\n${settings}`,
    'cubinscope.js': script,
    'src/SUMMARY.md': '- [Reduce](reduce.md)\n',
    'src/reduce.md': `# Reduce\n\n${element}`,
    'src/reduce.zip': zip,
  });
  await run(folder, 'mdbook', 'build');
  await expectSite(test, join(folder, 'book'), 'reduce.html');
});

/**
 * Opens a notebook of these cells in JupyterLab, which runs until the test ends.
 * @param {import('node:test').TestContext} test
 * @param {string[]} sources
 * @param {Record<string, Buffer>} files What lies beside the notebook.
 */
async function openNotebook(test, sources, files = {}) {
  const cell = { cell_type: 'code', metadata: {}, execution_count: null, outputs: [] };
  const cells = sources.map((source, index) => ({ ...cell, id: `cell-${index}`, source }));
  const metadata = { kernelspec: { name: 'python3', display_name: 'Python' } };
  const notebook = JSON.stringify({ nbformat: 4, nbformat_minor: 5, metadata, cells });
  const folder = await project(test.name.replace(/\W+/g, '-'), { 'kernel.ipynb': notebook, ...files });
  const options = ['--no-browser', '--allow-root', '--ip=127.0.0.1', '--LabApp.news_url=None'];
  const offline = '--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate';
  const [JUPYTER_CONFIG_DIR, JUPYTER_DATA_DIR, TRITON_CACHE_DIR] = ['settings', 'data', 'triton'].map((name) =>
    join(folder, name),
  );
  const lab = spawn('jupyter-lab', [...options, offline, '--LabApp.extension_manager=readonly', 'kernel.ipynb'], {
    cwd: folder,
    env: { ...process.env, JUPYTER_CONFIG_DIR, JUPYTER_DATA_DIR, TRITON_CACHE_DIR },
  });
  test.after(async () => lab.kill() && once(lab, 'exit'));
  let log = '';
  lab.stderr.on('data', (chunk) => (log += chunk));
  const address = /(http:\/\/127\.0\.0\.1:\d+\/lab)(\?token=\w+)/;
  await eventually(async () => assert.match(log, address));
  const [, start, token] = log.match(address) ?? [];
  const page = await load(`${start}/tree/kernel.ipynb${token}`);
  await page.getByText('| Idle').waitFor();
  return page;
}

test('JupyterLab', async (test) => {
  const page = await openNotebook(test, recipe('Jupyter'), { 'cubinscope.js': script, 'reduce.zip': zip });
  await page.locator('.jp-Cell .cm-content').press('Control+Enter');
  await expectWidget(page, 'JupyterLab');

  // JupyterLab takes the arrow keys for moving between cells, unless it is told not to.
  await row(page, 'Source', 73).click();
  await page.keyboard.press('ArrowUp');
  await row(page, 'Source', 72).and(page.locator('[aria-selected=true]')).waitFor();
});

test('the Python package in JupyterLab', async (test) => {
  const section = (await readFile(join(ROOT, 'docs/python.md'), 'utf8')).split('## In a notebook')[1];
  const page = await openNotebook(test, codeBlocks(section));
  /** @type {string[]} */
  const fetched = [];
  page.on(
    'request',
    (request) => /^http:\/\/127\.0\.0\.1:|^blob:|^data:/.test(request.url()) || fetched.push(request.url()),
  );
  const [value, shown] = [0, 1].map((index) => page.locator('.jp-Cell').nth(index));

  await value.locator('.cm-content').press('Control+Enter');
  await value.locator('cubin-scope').scrollIntoViewIfNeeded();
  await value.getByRole('region', { name: 'Source' }).getByText('tl.sum(values)').waitFor();
  await value.getByRole('region', { name: 'SASS' }).getByText('LDG').first().waitFor();

  await shown.locator('.cm-content').press('Control+Enter');
  await shown.locator('cubin-scope').scrollIntoViewIfNeeded();
  const selectedIn = (/** @type {string} */ name) =>
    shown.getByRole('region', { name }).locator('[aria-selected=true]');
  await selectedIn('TTGIR').getByText('tt.reduce').first().waitFor();
  await selectedIn('SASS').getByText('SHFL').first().waitFor();
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, 'Python.png') });
  assert.deepEqual(fetched, []);
});

test('the npm package', async (test) => {
  const packed = await run(join(ROOT, 'pkg'), 'npm', 'pack', '--json', '--pack-destination', scratch);
  const folder = await project('npm', {
    'package.json': '{"private": true, "type": "module"}',
    'reduce.zip': zip,
    'tag.html': recipe('Plain HTML')[0].replace('cubinscope.js', 'node_modules/cubinscope/cubinscope.js'),
    'index.html': '<cubin-scope kernel="reduce" line="73"></cubin-scope><script type="module" src="main.ts"></script>',
    'main.ts': `
      import 'cubinscope';
      import type { CubinSelection } from 'cubinscope';
      const scope = document.querySelector('cubin-scope')!;
      const report = (selection: CubinSelection) => (document.title = String(selection.line));
      scope.addEventListener('cubin-select', ({ detail }) => report(detail));
      // @ts-expect-error: an address is not a file.
      scope.open('reduce.zip').catch(() => {});
      fetch(new URL('./reduce.zip', import.meta.url)).then(async (zip) => scope.open(await zip.arrayBuffer()));`,
  });
  const tarball = join(scratch, JSON.parse(packed.stdout)[0].filename);
  await run(folder, 'npm', 'install', '--no-audit', '--no-fund', tarball, 'vite@6');
  await run(folder, 'node', '--input-type=module', '--eval', 'import "cubinscope"');
  await run(folder, join(ROOT, 'node_modules/.bin/tsc'), '--strict', '--noEmit', '--module', 'nodenext', 'main.ts');
  await expectSite(test, folder, 'tag.html');
  await run(folder, 'npx', '--no', 'vite', 'build', '--base', './');
  assert.equal(await (await expectSite(test, join(folder, 'dist'))).title(), '73');
});
