// Room for the code, on a laptop and on a phone.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, give, pane, read, row, selects, TOUR, visit } from './site.js';

/** @typedef {import('playwright-core').Page} Page */

const LAPTOP = { width: 1366, height: 768 };
const PHONE = { width: 390, height: 844 };

/**
 * The text of each visible match that is cut off: by its own box, by one around it, or by the window.
 * @param {Page} page
 * @param {string} selector
 */
function cutOff(page, selector) {
  return page.locator(selector).evaluateAll((elements) => {
    const isCut = (/** @type {Element} */ element) => {
      const { left, right: end } = element.getBoundingClientRect();
      // The space at which a row wraps may hang over its edge.
      const right = end - (element.getClientRects().length > 1 ? 8 : 0);
      for (let box = /** @type {Element | null} */ (element); box; box = box.parentElement) {
        if (getComputedStyle(box).overflowX === 'visible') continue;
        const frame = box.getBoundingClientRect();
        if (left < frame.left - 1 || right > frame.right + 1) return true;
        if (box === element && box.scrollWidth > box.clientWidth + 1) return true;
      }
      return right > innerWidth + 1;
    };
    return elements.filter((it) => it.checkVisibility() && isCut(it)).map((it) => it.textContent);
  });
}

/**
 * Whether a row is wholly in the view of its pane.
 * @param {import('playwright-core').Locator} row
 */
function isInView(row) {
  return row.evaluate((element) => {
    const [own, view] = [element, element.closest('.viewport')].map((it) => it?.getBoundingClientRect());
    return Boolean(own && view && own.top >= view.top - 1 && own.bottom <= view.bottom + 1);
  });
}

test('a laptop shows three panes, 72 letters of source and 18 rows, with a profile and the drawer', async () => {
  const page = await visit('#example=profile&kernel=transpose&line=61&drawer=profile', { viewport: LAPTOP });
  await page.getByText('Why warps waited').waitFor();
  const lines = read(TOUR[1]).toString().split('\n');
  lines[60] = `${lines[60].slice(0, 59)} // ends here`;
  assert.equal(lines[60].length, 72);
  // A file of another size gets a warning, which takes room.
  lines[0] += ' '.repeat(read(TOUR[1]).length - lines.join('\n').length);
  await give(page, { name: 'tour.cu', buffer: Buffer.from(lines.join('\n')) });
  await selects(page, 'Source', /ends here$/);
  await eventually(async () => {
    const text = await row(page, 'Source', 61).locator('.text').boundingBox();
    assert.ok(text && text.height < 20, 'the line is on one row');
    for (const name of /** @type {const} */ (['Source', 'PTX', 'SASS'])) {
      const rows = await pane(page, name).getByRole('grid').boundingBox();
      assert.ok(rows && rows.height >= 18 * 18, name);
    }
    assert.deepEqual(await cutOff(page, '.row .text, .hottest code'), []);
  });
});

test('every tab of the drawer leaves a laptop 18 rows', async () => {
  const page = await visit('#example=profile&kernel=transpose&line=61', { viewport: LAPTOP });
  await selects(page, 'SASS', /LDS/);
  const tabs = await page.getByRole('group', { name: 'Drawer' }).getByRole('button').allTextContents();
  assert.ok(tabs.includes('Prediction'));
  for (const name of tabs) {
    await page.getByRole('group', { name: 'Drawer' }).getByRole('button', { name }).click();
    await page.getByRole('region', { name }).getByText(/\w/).first().waitFor();
    const rows = await pane(page, 'SASS').getByRole('grid').boundingBox();
    assert.ok(rows && rows.height >= 18 * 18, name);
  }
});

test('a bar lies under its digits, and not through them', async () => {
  const page = await visit('#example=profile&kernel=transpose', { viewport: LAPTOP });
  const cell = row(page, 'Source', 59).locator('.gutter-hot');
  await cell.locator('svg').waitFor();
  const gap = await cell.evaluate((element) => {
    const digits = new Range();
    digits.selectNode(element.lastChild ?? element);
    return (element.querySelector('svg')?.getBoundingClientRect().top ?? 0) - digits.getBoundingClientRect().bottom;
  });
  assert.ok(gap >= -1, `${gap}`);
});

for (const [device, viewport] of Object.entries({ laptop: LAPTOP, phone: PHONE })) {
  test(`on a ${device}, every example shows what it explains, whole`, async () => {
    const page = await visit('', { viewport });
    const links = await page.locator('.examples a').evaluateAll((all) => all.map((link) => link.getAttribute('href')));
    assert.ok(links.length >= 6);
    for (const link of links) {
      await page.locator(`.examples a[href="${link}"]`).click();
      const hasLine = link?.includes('line=');
      const explained = page
        .locator(hasLine ? '.source [aria-selected=true]' : '.row, .gpu-grid, .aligned-row')
        .first();
      await explained.waitFor();
      await eventually(async () => {
        const whole = '.top-bar .button, .row .text, .half .text, .change > *, .build select, .answer';
        assert.deepEqual(await cutOff(page, whole), [], `${link}`);
        if (!hasLine) return;
        assert.ok(await isInView(explained), `${link}`);
        for (const [, line] of (await page.locator('.answer').innerText()).matchAll(/line (\d+)/gi)) {
          assert.ok(await isInView(row(page, 'Source', line)), `${link}: line ${line}`);
        }
        const withFinding = page.locator('.sass [aria-selected=true]:has(.badge.tone-warning)');
        if (link?.includes('drawer=')) assert.ok(await isInView(withFinding.first()), `${link}: its instruction`);
      });
      // The breakpoint's line has no code, which is its point.
      if (hasLine && !link?.includes('example=breakpoint')) await selects(page, 'SASS', /\w/);
      assert.equal(await page.locator('.message.error').count(), 0, `${link}`);
      await page.getByRole('button', { name: 'cubinscope' }).click();
    }
  });
}

test('a profiled kernel opens at its hottest line', async () => {
  const page = await visit('#example=profile&kernel=transpose', { viewport: { width: 1366, height: 480 } });
  await eventually(async () => assert.ok(await isInView(row(page, 'Source', 59))));
});

test('marking text leaves out the gutters, in Safari too', () => {
  const style = read('dist/cubinscope.css').toString();
  assert.equal(style.match(/ user-select: none/g)?.length, style.match(/-webkit-user-select: none/g)?.length);
});

test('an instruction that is longer than its pane starts on its first row', async () => {
  const page = await visit();
  await page.setViewportSize(LAPTOP);
  await give(page, 'tests/fixtures/profiles/warpgroup.ncu-repz');
  const long = row(page, 'PTX', 54);
  await eventually(async () => {
    const [whole, word] = [await long.boundingBox(), await long.getByText('wgmma').first().boundingBox()];
    assert.ok(whole && word && whole.height > 3 * word.height && word.y < whole.y + word.height / 2);
  });
});
