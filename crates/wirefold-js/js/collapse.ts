import { Collapser } from "./collapser.js";
import { isChunk } from "./inbox.js";
import { isResponse } from "./response.js";
import type { Chunk, Collapsed, Options } from "./types.js";

/** A response's body, in any form that it comes in. */
export type Body = Response | Chunks | Chunk;
type Chunks = ReadableStream<Chunk> | AsyncIterable<Chunk> | Iterable<Chunk>;

/**
 * Reads a body to its end, and gives its message. Check the result's `whole`.
 *
 * Bad bytes never reject, but a failure to read them does. To keep what came before one, use `tap`.
 */
export async function collapse(body: Body, options?: Options): Promise<Collapsed> {
  const collapser = new Collapser(options, isResponse(body) ? body : undefined);
  if (isChunk(body)) collapser.push(body);
  else if (isResponse(body)) await pushAll(body.body ?? [], collapser);
  else await pushAll(body, collapser);
  return collapser.finish();
}

async function pushAll(chunks: Chunks, to: Collapser): Promise<void> {
  const object: object = Object(chunks);
  if ("getReader" in object) {
    // Not every browser can iterate over a stream.
    const reader = (chunks as ReadableStream<Chunk>).getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read())
      to.push(next.value);
  } else if (Symbol.asyncIterator in object) {
    for await (const chunk of chunks as AsyncIterable<Chunk>) to.push(chunk);
  } else if (Symbol.iterator in object) {
    for (const chunk of chunks as Iterable<Chunk>) to.push(chunk);
  } else {
    throw new TypeError("a body is a Response, a stream, an iterable of chunks, bytes or a string");
  }
}
