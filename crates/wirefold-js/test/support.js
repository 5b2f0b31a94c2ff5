// The cases, the command to compare with, and a provider to talk to.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { constants, createGzip } from "node:zlib";

export const PACKAGE = fileURLToPath(new URL(".", import.meta.resolve("wirefold/package.json")));
export const CORPUS = resolve(process.env.CORPUS ?? join(PACKAGE, "../../corpus"));
export const CHAT = readFileSync(join(CORPUS, "cases/openai-chat/weather.sse"), "utf8");
const UNNAMED = readFileSync(join(CORPUS, "cases/anthropic/every-block.sse"), "utf8");
// The SDK skips an event that has no name.
export const MESSAGES = UNNAMED.replace(/^data: \{"type":"(\w+)"/gm, "event: $1\n$&");

/** Every body in the corpus, and in the folder that `CAPTURES` names. */
export function streams() {
  const folders = ["cases", "quirks", "markup", "endings"].map((name) => join(CORPUS, name));
  return folders.concat(process.env.CAPTURES ?? []).flatMap((folder) => {
    const names = readdirSync(folder, { recursive: true }).filter((name) => /[/\\]/.test(name));
    assert.ok(names.length > 0, `nothing is in ${folder}`);
    return names
      .filter((it) => !/\.(expected\.json|full\.json|http)$/.test(it))
      .map((it) => join(folder, it));
  });
}

/** What the command in `WIREFOLD` prints. */
export function command(words, input, { mayFail = false } = {}) {
  const program = process.env.WIREFOLD ?? join(CORPUS, "../target/release/wirefold");
  const done = spawnSync(program, words, { input, maxBuffer: Infinity });
  assert.ok([0, 1, mayFail && 2].includes(done.status), String(done.error ?? done.stderr));
  return done.stdout;
}

export function readmeExamples() {
  const readme = readFileSync(join(PACKAGE, "README.md"), "utf8");
  return [...readme.matchAll(/```js\n(.*?)```/gs)].map((match) => match[1]);
}

/** Runs a module's source, and gives its exports. */
export function run(source) {
  const code = source.replace(/from "(.*)"/g, (_, name) => `from "${import.meta.resolve(name)}"`);
  return import(`data:text/javascript,${encodeURIComponent(code)}`);
}

export const events = (stream) => stream.split(/(?<=\n\n)/);

/** Serves on a free port of this machine until the test ends, and gives the URL. */
export async function serve(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Answers as OpenAI or Anthropic. The model's name says how: gzip, slow, broken or denied. */
export class Provider {
  hasSentAll = false;
  #mayGoOn = signal();
  #left = signal();
  goOn = this.#mayGoOn.resolve;
  clientLeft = this.#left.promise;

  answer = async (request, response) => {
    const { model } = await new Response(request).json();
    response.on("close", () => this.hasSentAll || this.#left.resolve());
    if (model.includes("denied")) {
      response.writeHead(429, { "retry-after": "7" });
      return response.end('{"error": {"message": "Slow down", "type": "rate_limit_error"}}');
    }
    response.setHeader("content-type", "text/event-stream");
    let out = response;
    if (model.includes("gzip")) {
      out = createGzip({ flush: constants.Z_SYNC_FLUSH });
      out.pipe(response.setHeader("content-encoding", "gzip"));
    }
    const all = events(request.url.endsWith("/messages") ? MESSAGES : CHAT);
    out.write(all.slice(0, 3).join(""));
    if (/slow|broken/.test(model)) await this.#mayGoOn.promise;
    if (model.includes("broken")) return response.destroy();
    this.hasSentAll = true;
    out.end(all.slice(3).join(""));
  };
}

export function signal() {
  const made = {};
  made.promise = new Promise((resolve) => {
    made.resolve = resolve;
  });
  return made;
}
