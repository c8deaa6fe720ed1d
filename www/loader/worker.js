// The worker's message loop. The first message brings the compiled wasm, the others bring queries.

/** What crates/worker calls. */
const workerShell = {
  panicMessage: '',
  lastReport: 0,

  /** @param {string} message */
  panicked(message) {
    workerShell.panicMessage = message;
  },

  isReportDue: () => performance.now() - workerShell.lastReport >= 100,

  /**
   * @param {number} bytes All that were read from files.
   * @param {string} found A line for each file in which there is device code so far.
   */
  report(bytes, found) {
    workerShell.lastReport = performance.now();
    postMessage({ bytes, found });
  },
};

/** @param {unknown} error */
function reportCrash(error) {
  // Rust's only trap without a panic is a failed allocation.
  const isAbort = error instanceof WebAssembly.RuntimeError && error.message.includes('unreachable');
  postMessage({ crash: workerShell.panicMessage || (isAbort ? 'it ran out of memory' : String(error)) });
}

/** @param {{module: WebAssembly.Module} | {request: Uint8Array, files: GivenFile[]}} message */
async function handle(message) {
  if ('module' in message) return workerGlue.initSync(message);
  if (message.files.length > 0) await workerGlue.receive(message.files);
  postMessage({ answer: workerGlue.answer(message.request) });
}

/** Receiving files takes a while, and answers must keep the order of their queries. */
let turn = Promise.resolve();

addEventListener('message', ({ data }) => {
  turn = turn.then(() => handle(data)).catch(reportCrash);
});
