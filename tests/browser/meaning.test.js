// What the page adds to the text of an instruction.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, give, pane, row, visit } from './site.js';

test('constants have names, and a truth table is an expression', async () => {
  const page = await visit();
  await give(page, 'tests/fixtures/names/names.sm_90.cubin');
  await eventually(async () => {
    const text = (await pane(page, 'SASS').locator('.text').allTextContents()).join('\n');
    assert.match(text, /c\[0x0\]\[0x210\] +\/\/ parameter 0$/m);
    assert.match(text, /c\[0x0\]\[0x4\] +\/\/ blockDim\.y$/m);
    // The source computes `(i & ~box.count) ^ gridDim.x`.
    assert.match(text, /LOP3\.LUT .* \/\/ .*(& ~|~\w+ &)/);
    assert.match(text, /LOP3\.LUT .* \/\/ .*\^/);
  });
});

test('hovering over an instruction explains it and its modifiers', async () => {
  const page = await visit('#example=fp64&kernel=damp');
  await pane(page, 'SASS').getByText('ISETP', { exact: true }).hover();
  const card = page.getByRole('tooltip');
  await card.getByText(/Compares two integers/).waitFor();
  await card.getByText('.GE', { exact: true }).waitFor();
  await page.getByRole('heading', { level: 1 }).hover();
  await card.waitFor({ state: 'detached' });
});

test('an explanation says what the instruction computes, with its own operands', async () => {
  const page = await visit('#example=fp64&kernel=saxpy');
  const instruction = pane(page, 'SASS').getByRole('row').filter({ hasText: 'FFMA' }).first();
  const [to, a, b, c] = (await instruction.locator('.text').innerText()).match(/U?R\d+/g) ?? [];
  const effect = `${to} = ${a} * ${b} + ${c}`;
  await instruction.getByText('FFMA', { exact: true }).hover();
  await page.getByRole('tooltip').getByText(effect).waitFor();
  await instruction.getByText('FFMA', { exact: true }).click();
  await page.locator('.selection-bar').getByText(effect).waitFor();
});

test('the control column shows a load setting the barrier that its user waits for', async () => {
  const page = await visit('#example=fp64&kernel=damp');
  await pane(page, 'SASS').getByRole('button', { name: 'Control' }).click();
  const bits = (/** @type {RegExp} */ hasText) =>
    pane(page, 'SASS').getByRole('row').filter({ hasText }).locator('.gutter-control').innerText();
  const [, , barrier] = (await bits(/LDG\.E/)).trim().split(' ');
  const [awaited] = (await bits(/F2F\.F64\.F32/)).trim().split(' ');
  assert.match(barrier, /^\d$/);
  assert.ok(awaited.includes(barrier), awaited);
  assert.match(page.url(), /control=1/);
});

test('the mix counts the kinds of instruction in the kernel and in a line', async () => {
  const page = await visit('#example=fp64&kernel=damp');
  await page.getByRole('button', { name: 'Instruction mix' }).click();
  await row(page, 'Source', 19).click();
  await page.getByRole('columnheader', { name: 'Line 19' }).waitFor();
  const cells = async (/** @type {string} */ name) => {
    const kind = page.locator('.mix tr').filter({ has: page.getByRole('rowheader', { name }) });
    return (await kind.getByRole('cell').allTextContents()).map((text) => text.trim());
  };
  assert.deepEqual(await cells('FP64'), ['', '1', '5%', '1', 'DFMA 1']);
  assert.deepEqual(await cells('Control flow'), ['', '2', '10%', '', 'EXIT 2']);
});
