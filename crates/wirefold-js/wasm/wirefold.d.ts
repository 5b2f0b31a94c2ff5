/* tslint:disable */
/* eslint-disable */

/**
 * A [`wirefold::Collapser`].
 */
export class Collapser {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Takes `len` bytes from the inbox, and gives a list of deltas.
     */
    deltas(len: number): string;
    /**
     * Gives the last deltas and the result as a pair, and frees the collapser.
     */
    finishWithDeltas(): string;
    /**
     * Gives the result, and frees the collapser.
     */
    finish(): string;
    /**
     * Takes the options as JSON, and the response's head if there is one.
     */
    constructor(options?: string | null, status?: number | null, headers?: string | null);
    /**
     * Takes `len` bytes from the inbox.
     */
    push(len: number): void;
}

/**
 * A [`wirefold::Transcoder`] on one response. Each step gives the bytes to send on.
 */
export class Rewrite {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Ends the source.
     */
    end(end: string): Uint8Array;
    /**
     * Gives what was read, and frees the transcoder.
     */
    finish(): string;
    /**
     * The output's headers, as a JSON list of pairs.
     */
    headers(): string;
    /**
     * Whether the output is over.
     */
    isOver(): boolean;
    /**
     * Takes the options for reading and for writing as JSON, and the response's head.
     */
    constructor(options: string | null | undefined, writing: string, status: number, headers: string);
    /**
     * Takes `len` bytes from the inbox.
     */
    push(len: number): Uint8Array;
    /**
     * Gives a keep-alive, unless there was output since the last tick.
     */
    tick(): Uint8Array;
}

/**
 * A [`wirefold::Tap`] on one response.
 */
export class Watch {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Gives what was seen, and frees the tap.
     */
    finish(end: string): string;
    /**
     * Takes the options as JSON, and the response's head.
     */
    constructor(options: string | null | undefined, status: number, headers: string);
    /**
     * Takes `len` bytes from the inbox.
     */
    push(len: number): void;
}

/**
 * Where the inbox starts.
 */
export function inboxAddress(): number;

/**
 * How many bytes it holds.
 */
export function inboxSize(): number;

export type InitInput = RequestInfo | URL | Response | BufferSource | WebAssembly.Module;

export interface InitOutput {
    readonly memory: WebAssembly.Memory;
    readonly __wbg_collapser_free: (a: number, b: number) => void;
    readonly __wbg_rewrite_free: (a: number, b: number) => void;
    readonly __wbg_watch_free: (a: number, b: number) => void;
    readonly collapser_deltas: (a: number, b: number) => [number, number, number, number];
    readonly collapser_finish: (a: number) => [number, number, number, number];
    readonly collapser_finishWithDeltas: (a: number) => [number, number, number, number];
    readonly collapser_new: (a: number, b: number, c: number, d: number, e: number) => [number, number, number];
    readonly collapser_push: (a: number, b: number) => void;
    readonly inboxAddress: () => number;
    readonly inboxSize: () => number;
    readonly rewrite_end: (a: number, b: number, c: number) => [number, number];
    readonly rewrite_finish: (a: number) => [number, number, number, number];
    readonly rewrite_headers: (a: number) => [number, number, number, number];
    readonly rewrite_isOver: (a: number) => number;
    readonly rewrite_new: (a: number, b: number, c: number, d: number, e: number, f: number, g: number) => [number, number, number];
    readonly rewrite_push: (a: number, b: number) => [number, number];
    readonly rewrite_tick: (a: number) => [number, number];
    readonly watch_finish: (a: number, b: number, c: number) => [number, number, number, number];
    readonly watch_new: (a: number, b: number, c: number, d: number, e: number) => [number, number, number];
    readonly watch_push: (a: number, b: number) => void;
    readonly __externref_table_alloc: () => number;
    readonly __wbindgen_externrefs: WebAssembly.Table;
    readonly __externref_table_dealloc: (a: number) => void;
    readonly __wbindgen_free: (a: number, b: number, c: number) => void;
    readonly __wbindgen_malloc: (a: number, b: number) => number;
    readonly __wbindgen_realloc: (a: number, b: number, c: number, d: number) => number;
    readonly __wbindgen_start: () => void;
}

export type SyncInitInput = BufferSource | WebAssembly.Module;

/**
 * Instantiates the given `module`, which can either be bytes or
 * a precompiled `WebAssembly.Module`.
 *
 * @param {{ module: SyncInitInput }} module - Passing `SyncInitInput` directly is deprecated.
 *
 * @returns {InitOutput}
 */
export function initSync(module: { module: SyncInitInput } | SyncInitInput): InitOutput;

/**
 * If `module_or_path` is {RequestInfo} or {URL}, makes a request and
 * for everything else, calls `WebAssembly.instantiate` directly.
 *
 * @param {{ module_or_path: InitInput | Promise<InitInput> }} module_or_path - Passing `InitInput` directly is deprecated.
 *
 * @returns {Promise<InitOutput>}
 */
export default function __wbg_init (module_or_path: { module_or_path: InitInput | Promise<InitInput> } | InitInput | Promise<InitInput>): Promise<InitOutput>;
