/* tslint:disable */
/* eslint-disable */
export const memory: WebAssembly.Memory;
export const __wbg_collapser_free: (a: number, b: number) => void;
export const __wbg_watch_free: (a: number, b: number) => void;
export const collapser_finish: (a: number) => [number, number, number, number];
export const collapser_new: (a: number, b: number) => [number, number, number];
export const collapser_push: (a: number, b: number) => void;
export const inboxAddress: () => number;
export const inboxSize: () => number;
export const watch_finish: (a: number, b: number, c: number) => [number, number, number, number];
export const watch_new: (a: number, b: number, c: number, d: number, e: number) => [number, number, number];
export const watch_push: (a: number, b: number) => void;
export const __externref_table_alloc: () => number;
export const __wbindgen_externrefs: WebAssembly.Table;
export const __externref_table_dealloc: (a: number) => void;
export const __wbindgen_free: (a: number, b: number, c: number) => void;
export const __wbindgen_malloc: (a: number, b: number) => number;
export const __wbindgen_realloc: (a: number, b: number, c: number, d: number) => number;
export const __wbindgen_start: () => void;
