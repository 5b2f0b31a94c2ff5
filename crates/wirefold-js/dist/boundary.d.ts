import type { Collapsed, Options, Result } from "./types.js";
/** Makes something in the module, whose only failure is a wrong option. */
export declare function construct<T>(options: Options | undefined, make: (json?: string) => T): T;
export declare function withShortcuts(result: Result & {
    whole: boolean;
}): Collapsed;
export declare function finished(): never;
