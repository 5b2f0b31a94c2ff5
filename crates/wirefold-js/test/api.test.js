// What is JavaScript's own: the forms of input, errors and memory.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Readable } from "node:stream";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { runInNewContext } from "node:vm";
import { Collapser, collapse } from "wirefold";
import { CHAT, events, Provider, readmeExamples, run, serve } from "./support.js";

const bytes = new TextEncoder().encode(CHAT);
const chat = (content) =>
  `data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason: "stop" }] })}\n\n`;

const forms = {
  string: () => CHAT,
  bytes: () => bytes,
  ArrayBuffer: () => bytes.slice().buffer,
  "another realm's ArrayBuffer": () => runInNewContext("Uint8Array.from(bytes).buffer", { bytes }),
  "part of a buffer": () => new DataView(Uint8Array.of(1, ...bytes, 1).buffer, 1, bytes.length),
  array: () => events(CHAT),
  Response: () => new Response(CHAT),
  ReadableStream: () => new Response(CHAT).body,
  "Node stream": () => Readable.from(events(CHAT)),
};
for (const [name, make] of Object.entries(forms)) {
  test(`a body as ${name}`, async () => {
    const { text, toolCalls, whole } = await collapse(make());
    assert.deepEqual([text, whole], ["Checking Tromsø.", true]);
    assert.deepEqual(toolCalls, [
      { type: "tool_call", id: "call_1", name: "forecast", arguments: '{"city":"Tromsø"}' },
    ]);
  });
}

test("a chunk larger than the inbox, which also grows the memory", async () => {
  const text = "é🙂".repeat(1_000_000);
  assert.ok((await collapse(chat(text))).text === text);
  assert.ok((await collapse(Buffer.from(chat(text)))).text === text);
});

test("strings that are cut inside a surrogate pair", async () => {
  assert.equal((await collapse(chat("a🙂b").split(""))).text, "a🙂b");
});

test("bad bytes never throw", async () => {
  for (const body of ["", "<html>", new Uint8Array(99).fill(255), CHAT.slice(0, -300)]) {
    assert.equal((await collapse(body)).whole, false);
  }
});

test("deltas add up to the result", () => {
  const [collapser, [first, second]] = [new Collapser(), events(CHAT)];
  const deltas = collapser.deltas(first + second.repeat(1000));
  assert.deepEqual(collapser.deltas(chat("!").trim()), []);
  const appended = deltas.concat(collapser.lastDeltas()).filter((it) => it.type === "append");
  assert.deepEqual(appended[0], {
    type: "append",
    choice: 0,
    block: 0,
    field: "text",
    text: "Checking",
  });
  assert.equal(appended.length, 1001);
  assert.equal(appended.map((it) => it.text).join(""), collapser.finish().text);
});

test("a snapshot leaves the collapser as it was", () => {
  const collapser = new Collapser();
  collapser.push(events(CHAT).slice(0, 2).join(""));
  assert.deepEqual([collapser.snapshot().text, collapser.snapshot().whole], ["Checking", false]);
  collapser.push(events(CHAT).slice(2).join(""));
  assert.equal(collapser.finish().text, "Checking Tromsø.");
});

test("options", async () => {
  assert.equal((await collapse(CHAT, { metadataOnly: true })).text, "");
  assert.equal((await collapse(CHAT, { maxFrame: 50 })).integrity.truncation.kind, "limit");
  assert.equal((await collapse(CHAT, { dialect: "anthropic" })).whole, false);
});

test("wrong arguments throw", async () => {
  assert.throws(() => new Collapser({ dialect: "klingon" }), /TypeError.*openai-chat/);
  assert.throws(() => new Collapser({ metadata_only: true }), /TypeError.*metadataOnly/);
  assert.throws(() => new Collapser("anthropic"), /TypeError.*object/);
  assert.throws(() => new Collapser().push(7), /TypeError.*chunk/);
  await assert.rejects(collapse({ choices: [] }), /TypeError.*body/);
  const collapser = new Collapser();
  collapser.finish();
  assert.throws(() => collapser.push(""), /already/);
});

test("memory is flat over 100,000 streams", () => {
  const script = fileURLToPath(new URL("../bench/memory.js", import.meta.url));
  execFileSync(process.execPath, ["--expose-gc", script]);
});

test("the README", async (t) => {
  const url = await serve(t, new Provider().answer);
  Object.assign(process.env, { OPENAI_BASE_URL: url, OPENAI_API_KEY: "test" });
  assert.ok(readmeExamples().length > 0);
  await run(readmeExamples().join("\n"));
});
