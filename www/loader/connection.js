// The page's end of a session.

/** @param {string} text */
function decodeBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** @param {string} packed */
async function compileWasm(packed) {
  const stream = new Blob([decodeBase64(packed)]).stream().pipeThrough(new DecompressionStream('deflate'));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
}

/** @param {string} packed */
async function compileLzma(packed) {
  const unpacker = new pageGlue.Unpacker(decodeBase64(packed));
  const pieces = [];
  // A message lets other tasks run, and unlike a timer is not slowed in a hidden tab.
  const { port1, port2 } = new MessageChannel();
  for (let piece = unpacker.piece(); piece.length > 0; piece = unpacker.piece()) {
    pieces.push(piece);
    await new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
  }
  unpacker.free();
  port1.close();
  return WebAssembly.compile(await new Blob(pieces).arrayBuffer());
}

/** @type {Promise<WebAssembly.Module> | undefined} */
let workerModule;
/** @type {string | undefined} */
let workerUrl;

/** Compiles the worker's wasm, once however many workers there are. */
function compileWorker() {
  workerModule ??= WORKER_PACKING === 'lzma' ? compileLzma(WORKER_WASM) : compileWasm(WORKER_WASM);
  return workerModule;
}

/** What crates/web asks. Its first files decide who answers: a worker, or the program that serves the page. */
class Connection {
  /** @type {WorkerSession | ServedSession | undefined} */
  #session;
  #isClosed = false;
  #onProgress;
  #onCrash;

  /**
   * @param {(bytes: number, found: string) => void} onProgress
   * @param {(message: string) => void} onCrash
   */
  constructor(onProgress, onCrash) {
    this.#onProgress = onProgress;
    this.#onCrash = onCrash;
  }

  /**
   * @param {Uint8Array} request
   * @param {GivenFile[]} files
   * @returns {Promise<Uint8Array>} Rejects if the connection is closed first.
   */
  async ask(request, files) {
    if (this.#isClosed) throw new Error('closed');
    this.#session ??= files.some(standsForBuild)
      ? new ServedSession(this.#onCrash)
      : new WorkerSession(this.#onProgress, this.#onCrash);
    return this.#session.ask(request, files);
  }

  close() {
    if (!this.#isClosed) this.#session?.close();
    this.#isClosed = true;
  }
}

/** One worker, which answers queries in the order they were asked. */
class WorkerSession {
  /** @type {{resolve(answer: Uint8Array): void, reject(reason?: string): void}[]} */
  #waiting = [];
  #closed = false;
  #worker;
  #started;
  #onCrash;

  /**
   * @param {(bytes: number, found: string) => void} onProgress
   * @param {(message: string) => void} onCrash
   */
  constructor(onProgress, onCrash) {
    this.#onCrash = onCrash;
    // Unlike a worker loaded from a server, one made from a blob is bound by the page's security policy.
    workerUrl ??= URL.createObjectURL(new Blob([WORKER_SCRIPT], { type: 'text/javascript' }));
    this.#worker = new Worker(workerUrl);
    this.#worker.onmessage = ({ data }) => {
      if ('answer' in data) this.#waiting.shift()?.resolve(data.answer);
      else if ('crash' in data) this.#crash(data.crash);
      else if (!this.#closed) onProgress(data.bytes, data.found);
    };
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.#crash(event.message || 'it could not start; a security policy must allow `worker-src blob:`');
    };
    this.#started = compileWorker().then(
      (module) => this.#worker.postMessage({ module }),
      (error) => this.#crash(String(error)),
    );
  }

  /**
   * @param {Uint8Array} request
   * @param {GivenFile[]} files
   * @returns {Promise<Uint8Array>} Rejects if the worker is closed first.
   */
  async ask(request, files) {
    await this.#started;
    return new Promise((resolve, reject) => {
      if (this.#closed) return reject();
      this.#waiting.push({ resolve, reject });
      this.#worker.postMessage({ request, files });
    });
  }

  close() {
    this.#closed = true;
    this.#worker.terminate();
    for (const { reject } of this.#waiting.splice(0)) reject();
  }

  /** @param {string} message */
  #crash(message) {
    if (this.#closed) return;
    this.close();
    this.#onCrash(message);
  }
}
