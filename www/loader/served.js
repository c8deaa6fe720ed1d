// The page as `cubinscope open` serves it. The program has the files, and answers in place of a worker.

/** Of the files that the user gives to this page, the program is sent this much. */
const MOST_SENT = 256 << 20;
const RETRY_MS = 1000;

/** A stand-in for the files of one of the program's builds. @param {GivenFile} file */
const standsForBuild = (file) => file.build !== undefined;

const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));

/**
 * The program's response, or nothing if it cannot be reached.
 * @param {string} path
 * @param {RequestInit} options
 */
async function askProgram(path, options) {
  try {
    // With the page's own policy, a browser may leave out the origin that the program checks.
    const response = await fetch(path, { ...options, referrerPolicy: 'same-origin' });
    return { ok: response.ok, body: new Uint8Array(await response.arrayBuffer()) };
  } catch {
    return undefined;
  }
}

/** One session in the program. It is used like a worker. */
class ServedSession {
  #name = crypto.randomUUID();
  #ended = new AbortController();
  #isOpen = false;
  #onCrash;

  /** @param {(message: string) => void} onCrash */
  constructor(onCrash) {
    this.#onCrash = onCrash;
  }

  /**
   * @param {Uint8Array} request
   * @param {GivenFile[]} files
   */
  async ask(request, files) {
    const path = `${this.#isOpen ? 'ask' : 'open'}/${this.#name}`;
    this.#isOpen = true;
    const options = { method: 'POST', body: pack(request, files), signal: this.#ended.signal };
    // A tunnel that has dropped may come back.
    for (; ; await pause()) {
      const response = await askProgram(path, options);
      options.signal.throwIfAborted();
      if (response?.ok) return response.body;
      if (response) {
        const cause = new TextDecoder().decode(response.body);
        this.#onCrash(cause);
        throw new Error(cause);
      }
    }
  }

  close() {
    this.#ended.abort();
    askProgram(`close/${this.#name}`, { method: 'POST', keepalive: true });
  }
}

/**
 * A message, as `crates/cli/src/commands/open/message.rs` reads it.
 * @param {Uint8Array} request
 * @param {GivenFile[]} files
 */
function pack(request, files) {
  const given = files.filter((file) => !standsForBuild(file));
  // The smallest go first, so that the binaries of a project's folder do not crowd out its sources.
  const sent = new Set();
  let room = MOST_SENT;
  for (const { file } of given.toSorted((a, b) => a.file.size - b.file.size)) {
    room -= file.size;
    if (room >= 0) sent.add(file);
  }
  const sizes = {
    request: request.length,
    build: files.find(standsForBuild)?.build,
    files: given.map(({ path, file }) => ({ path, size: file.size, sent: sent.has(file) })),
  };
  const contents = given.map(({ file }) => file).filter((file) => sent.has(file));
  return new Blob([`${JSON.stringify(sizes)}\n`, /** @type {BlobPart} */ (request), ...contents]);
}

/** What crates/web calls. */
const servedBuilds = {
  isServed: () => document.querySelector('#cubinscope-site[data-served]') !== null,

  /**
   * @param {string} path
   * @param {number} build
   * @returns {GivenFile[]}
   */
  files: (path, build) => [{ path, build, file: new Blob() }],

  /** @param {GivenFile[]} files */
  buildOf: (files) => files.find(standsForBuild)?.build,

  /**
   * Tells of the first build, and of all that happens to the files later.
   * @param {(news: ServedNews) => void} tell
   */
  async follow(tell) {
    /** @type {ServedNews} */
    let news = { edition: 0, name: '', build: 0, watching: false };
    for (;;) {
      // A browser has six connections to a host, so a tab that is out of sight gives up its own.
      const hidden = new AbortController();
      if (news.edition > 0) await whileInSight(hidden);
      const response = await askProgram(`news/${news.unreachable ? 0 : news.edition}`, { signal: hidden.signal });
      if (!response && hidden.signal.aborted) continue;
      hidden.abort();
      news = response?.ok ? JSON.parse(new TextDecoder().decode(response.body)) : { ...news, unreachable: true };
      tell(news);
      if (news.unreachable) await pause();
    }
  },
};

/**
 * Resolves once the tab is in sight, and aborts `hidden` when it no longer is.
 * @param {AbortController} hidden
 */
async function whileInSight(hidden) {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
  }
  document.addEventListener('visibilitychange', () => hidden.abort(), { signal: hidden.signal });
}
