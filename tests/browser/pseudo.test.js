// The Pseudo-code pane.

import { test } from 'node:test';
import { visitHost } from './host.js';
import { pane, selects, visit } from './site.js';

test('without line info, pseudo-code stands in for the source and is tied to the SASS', async () => {
  const page = await visit('#example=no-source&kernel=unflatten');
  await page.getByText('Reconstructed from the SASS').waitFor();
  await pane(page, 'Pseudo-code').getByText('n2;').click();
  await selects(page, 'SASS', /MUFU\.RCP.*STG/s);
  await pane(page, 'SASS').getByText('ISETP').first().click();
  await selects(page, 'Pseudo-code', /if \(i >= n\) return;/);
});

test('beside real source, a line selects its statement', async () => {
  const page = await visit('#example=fp64&kernel=damp&line=19&panes=source,pseudo,sass');
  await selects(page, 'Pseudo-code', /\* 0\.97 \+ 0\.1/);
});

test('the widget shows it', async () => {
  const page = await visitHost(
    '<cubin-scope src="/www/examples/no-source/kernels.sm_86.cubin" kernel="saxpy"></cubin-scope>',
  );
  await pane(page, 'Pseudo-code').getByText('make_float4').waitFor();
});
