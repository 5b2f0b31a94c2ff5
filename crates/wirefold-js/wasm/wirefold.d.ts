/* tslint:disable */
/* eslint-disable */

/**
 * A [`wirefold::Collapser`].
 */
export class Collapser {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Gives the result, and frees the collapser.
     */
    finish(): string;
    /**
     * Takes the options as JSON.
     */
    constructor(options?: string | null);
    /**
     * Takes `len` bytes from the inbox.
     */
    push(len: number): void;
}

/**
 * A [`Tap`] on one response.
 */
export class Watch {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Gives what was seen, and frees the tap.
     */
    finish(end: string): string;
    /**
     * Takes the options as JSON, and the headers as lines of `name:value`.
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
    readonly __wbg_watch_free: (a: number, b: number) => void;
    readonly collapser_finish: (a: number) => [number, number, number, number];
    readonly collapser_new: (a: number, b: number) => [number, number, number];
    readonly collapser_push: (a: number, b: number) => void;
    readonly inboxAddress: () => number;
    readonly inboxSize: () => number;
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
