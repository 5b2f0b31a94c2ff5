// The package gives the command's JSON for every case.

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { collapse, toMessage, toNative } from "wirefold";
import { CHAT, CORPUS, command, streams } from "./support.js";

const scratch = mkdtempSync(join(tmpdir(), "wirefold-"));
after(() => rmSync(scratch, { recursive: true }));

const plain = ({ text: _text, toolCalls: _calls, whole: _whole, ...result }) => result;

function settings(path) {
  const file = path.replace(/\.\w+$/, ".expected.json");
  const { flags = [], tools } = existsSync(file) ? JSON.parse(readFileSync(file)) : {};
  const options = { markup: flags.includes("--markup"), tools };
  if (!tools) return { flags, options };
  writeFileSync(join(scratch, "tools"), JSON.stringify(tools));
  return { flags: [...flags, "--tools", join(scratch, "tools")], options };
}

for (const path of streams()) {
  test(path, async () => {
    const [body, { flags, options }] = [readFileSync(path), settings(path)];
    const result = await collapse(body, options);
    assert.deepEqual(plain(result), JSON.parse(command(["collapse", path, ...flags])));
    for (const [format, convert] of Object.entries({ native: toNative, message: toMessage })) {
      const printed = command(["collapse", path, ...flags, "--format", format]);
      assert.deepEqual(convert(result), JSON.parse(printed));
    }

    const pieces = [];
    for (let at = 0; at < body.length; at += 61) pieces.push(body.subarray(at, at + 61));
    assert.deepEqual(await collapse(pieces, options), result);
    assert.deepEqual(await collapse(new Response(body), options), result);
  });
}

test("a body in another dialect", async () => {
  const result = await collapse(CHAT);
  const printed = command(
    ["encode", "--native", "--to", "gemini", "-"],
    JSON.stringify(plain(result)),
  );
  assert.deepEqual(toNative(result, "gemini"), JSON.parse(printed));
});

for (const name of readdirSync(join(CORPUS, "tapes")).filter((it) => it.endsWith(".json"))) {
  test(name, async () => {
    const path = join(CORPUS, "tapes", name);
    const { frames, status, headers } = JSON.parse(readFileSync(path)).response;
    const body = new Blob(frames.map((it) => it.text ?? Buffer.from(it.base64, "base64")));
    const result = await collapse(new Response(body, { status, headers }));
    assert.deepEqual(plain(result), JSON.parse(command(["collapse", path])));
  });
}
