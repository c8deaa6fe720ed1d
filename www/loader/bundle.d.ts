// `cargo xtask dist` joins the scripts of this folder into one scope, after what is declared here.

/** A file that the user gave, with its path inside the folder that was dropped. */
interface GivenFile {
  path: string;
  file: Blob;
  /** Only where this stands for the files of a build that `cubinscope open` has. */
  build?: number;
}

/** `News` of crates/cli, and whether the program has stopped answering since. */
interface ServedNews {
  edition: number;
  name: string;
  build: number;
  watching: boolean;
  change?: string | null;
  problem?: string | null;
  unreachable?: boolean;
}

/** The exports of crates/web. */
declare const pageGlue: {
  (options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  Unpacker: new (packed: Uint8Array) => { piece(): Uint8Array<ArrayBuffer>; free(): void };
  mountSite(root: Element): void;
  mountWidget(root: Element, host: WidgetHost, view: string): RunningWidget;
};

/** The files of one widget. */
interface WidgetFiles {
  /** The binary, and its profile if there is one. */
  code: GivenFile[];
  sources: GivenFile[];
  baseline: GivenFile[];
  /** Why some sources are not among them. */
  warning?: string;
}

/** What crates/web reads of a widget's element, and tells it. */
interface WidgetHost extends WidgetFiles {
  opened(): void;
  failed(message: string): void;
  selected(json: string): void;
}

interface RunningWidget {
  show(view: string): void;
  free(): void;
}

/** The exports of crates/worker. Only inside the worker. */
declare const workerGlue: {
  initSync(options: { module: WebAssembly.Module }): void;
  receive(files: GivenFile[]): Promise<void>;
  answer(request: Uint8Array): Uint8Array;
};

/** Deflated, in base64. */
declare const PAGE_WASM: string;
/** In base64. */
declare const WORKER_WASM: string;
declare const WORKER_PACKING: 'lzma' | 'deflate';
/** `workerGlue` and worker.js, as text. */
declare const WORKER_SCRIPT: string;
declare const STYLE_SHEET: string;

interface Uint8ArrayConstructor {
  fromBase64?(text: string): Uint8Array<ArrayBuffer>;
}

interface HTMLScriptElement {
  /** An example's script leaves its files here, in base64 by name. */
  exampleFiles?: Record<string, string>;
}
