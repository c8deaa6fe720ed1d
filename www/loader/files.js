// The ways that files reach the page. None of them reads a file.

const ownScript = /** @type {HTMLScriptElement | null} */ (document.currentScript);
const scriptUrl = ownScript?.src;

/** Folders that hold many files, and neither sources nor device code. */
const SKIPPED_FOLDERS = new Set(['.git', '.hg', '.svn', 'node_modules']);

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<GivenFile[]>}
 */
async function filesUnder(entry) {
  if (entry.isFile) {
    const path = entry.fullPath.slice(1);
    // A broken link should not spoil the rest of its folder.
    return new Promise((resolve) =>
      /** @type {FileSystemFileEntry} */ (entry).file(
        (file) => resolve([{ path, file }]),
        () => resolve([]),
      ),
    );
  }
  if (SKIPPED_FOLDERS.has(entry.name)) return [];
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const batches = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve) => reader.readEntries(resolve, () => resolve([])));
    if (entries.length === 0) return batches.flat(2);
    batches.push(await Promise.all(entries.map(filesUnder)));
  }
}

/** What crates/web calls. */
const fileSources = {
  /** @param {HTMLInputElement} input */
  ofInput(input) {
    const files = [...(input.files ?? [])]
      .map((file) => ({ path: file.webkitRelativePath || file.name, file }))
      .filter(({ path }) => !path.split('/').some((name) => SKIPPED_FOLDERS.has(name)));
    // So that the same file can be chosen again after a rebuild.
    input.value = '';
    return files;
  },

  /** @param {DataTransfer} transfer */
  async ofDrop(transfer) {
    // The items are gone once the event is over, so all are taken before the first await.
    const found = [...transfer.items].map((item) => {
      const entry = item.webkitGetAsEntry();
      if (entry?.isDirectory) return filesUnder(entry);
      const file = item.getAsFile();
      return file ? [{ path: file.name, file }] : [];
    });
    return (await Promise.all(found)).flat();
  },

  /**
   * @param {boolean} folder
   * @param {boolean} multiple
   * @returns {Promise<GivenFile[]>}
   */
  pick(folder, multiple) {
    const input = Object.assign(document.createElement('input'), { type: 'file', multiple, webkitdirectory: folder });
    return new Promise((resolve, reject) => {
      input.onchange = () => resolve(fileSources.ofInput(input));
      input.oncancel = reject;
      input.click();
    });
  },

  /**
   * @param {string} name
   * @param {BlobPart} contents
   */
  save(name, contents) {
    const href = URL.createObjectURL(new Blob([contents]));
    Object.assign(document.createElement('a'), { href, download: name }).click();
    // The download reads the blob in its own time.
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },

  /**
   * @param {string} name
   * @param {string} base64
   */
  saveBase64(name, base64) {
    fileSources.save(name, decodeBase64(base64));
  },

  scriptAddress: () => scriptUrl || undefined,

  saveScript() {
    const download = 'cubinscope.js';
    if (scriptUrl) Object.assign(document.createElement('a'), { href: scriptUrl, download }).click();
    else fileSources.save(download, ownScript?.text ?? '');
  },

  /**
   * @param {string} name
   * @returns {Promise<GivenFile[]>}
   */
  async ofExample(name) {
    // The site in one file has its examples inside.
    const inline = document.getElementById(`example-${name}`)?.textContent;
    const files = inline ? JSON.parse(inline) : await loadExample(name);
    return Object.entries(files).map(([path, base64]) => ({ path, file: new Blob([decodeBase64(base64)]) }));
  },
};

/**
 * Examples are scripts because the page may load those, while it may fetch nothing.
 * @param {string} name
 */
async function loadExample(name) {
  const script = document.createElement('script');
  script.src = new URL(`examples/${name}.js`, scriptUrl).href;
  await new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror })));
  script.remove();
  return script.exampleFiles ?? {};
}
