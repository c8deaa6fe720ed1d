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
    const [hottest, view] = [
      await row(page, 'Source', 59).boundingBox(),
      await pane(page, 'Source').getByRole('grid').boundingBox(),
    ];
    assert.ok(hottest && view && hottest.y >= view.y, 'the hottest line is in view too');
  });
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
        const [line, view] = [
          await explained.boundingBox(),
          await pane(page, 'Source').getByRole('grid').boundingBox(),
        ];
        assert.ok(line && view && line.y >= view.y - 1 && line.y + line.height <= view.y + view.height + 1, `${link}`);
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
  await eventually(async () => {
    const [line, view] = [
      await row(page, 'Source', 59).boundingBox(),
      await pane(page, 'Source').getByRole('grid').boundingBox(),
    ];
    assert.ok(line && view && line.y >= view.y && line.y + line.height < view.y + view.height);
  });
});

test('marking text leaves out the gutters, in Safari too', () => {
  const style = read('dist/cubinscope.css').toString();
  assert.equal(style.match(/ user-select: none/g)?.length, style.match(/-webkit-user-select: none/g)?.length);
});
