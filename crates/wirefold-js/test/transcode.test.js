// `transcode`, beside the command and under an SDK.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import { collapse, transcode } from "wirefold";
import { CHAT, command, events, Provider, serve, signal, streams } from "./support.js";

const TARGETS = ["openai-chat", "openai-responses", "anthropic", "gemini", "bedrock-converse"];

test("the bytes are the command's", async () => {
  const cases = streams().filter((path) => path.includes("every-block"));
  assert.ok(cases.length > 0);
  for (const [number, path] of cases.entries()) {
    const to = TARGETS[number % TARGETS.length];
    const bytes = await transcode(new Response(readFileSync(path)), { to, seed: 7 }).arrayBuffer();
    assert.deepEqual(
      Buffer.from(bytes),
      command(["transcode", "--to", to, "--seed=7"], readFileSync(path)),
      path,
    );
  }
});

test("made-up ids differ unless there is a seed", async () => {
  const written = (seed) =>
    transcode(new Response('{"response":"Hi","done":true}'), { to: "anthropic", seed }).text();
  assert.notEqual(await written(), await written());
  assert.equal(await written(1), await written(1));
});

test("Gemini's error is a chunk of its own", async () => {
  const [done, chunks] = [signal(), []];
  const cut = new Response(events(CHAT)[1].trim());
  for await (const chunk of transcode(cut, { to: "gemini", onEnd: done.resolve }).body) {
    chunks.push(Buffer.from(chunk).toString());
  }
  assert.match(chunks[0], /Checking/);
  assert.equal(JSON.parse(chunks[1]).error.message, (await done.promise).error.message);
});

/** An Anthropic client that is served from a provider that speaks OpenAI chat. */
async function gateway(t, model) {
  const [provider, done] = [new Provider(), signal()];
  const url = await serve(t, provider.answer);
  const options = { to: "anthropic", model: "ours", onEnd: done.resolve };
  const client = new Anthropic({
    apiKey: "test",
    baseURL: url,
    maxRetries: 0,
    fetch: async (_, { method, body }) => transcode(await fetch(url, { method, body }), options),
  });
  const stream = client.messages.stream({ model, messages: [], max_tokens: 9 });
  return { provider, stream, done: done.promise };
}

test("an SDK gets text before the source has ended", async (t) => {
  const { provider, stream, done } = await gateway(t, "slow gzip");
  const { model, content } = await stream.on("text", provider.goOn).finalMessage();
  assert.deepEqual([model, content[0].text], ["ours", "Checking Tromsø."]);
  assert.deepEqual(content[1].input, { city: "Tromsø" });
  assert.deepEqual((await done).result, await collapse(CHAT));
});

test("a source that breaks ends in the target's error", async (t) => {
  const { provider, stream, done } = await gateway(t, "broken");
  await assert.rejects(stream.on("text", provider.goOn).finalMessage(), Anthropic.APIError);
  assert.equal((await done).result.outcome, "truncated");
});

test("an error status stays", async (t) => {
  const { stream } = await gateway(t, "denied");
  await assert.rejects(stream.finalMessage(), { status: 429, message: /rate_limit_error/ });
});

test("a client that leaves ends the source", async (t) => {
  const { provider, stream, done } = await gateway(t, "slow");
  for await (const _ of stream) break;
  assert.equal((await done).result.whole, false);
  await provider.clientLeft;
});

test("a silent source gets keep-alives", async () => {
  const start = new TextEncoder().encode(events(CHAT).slice(0, 2).join(""));
  const silent = new ReadableStream({ start: (controller) => controller.enqueue(start) });
  const response = transcode(new Response(silent), { to: "anthropic", keepAlive: 1 });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  assert.match((await reader.read()).value, /Checking/);
  assert.match((await reader.read()).value, /^event: ping/);
  await reader.cancel();
});

test("a limit ends a source that never would", async () => {
  const endless = new ReadableStream({ pull: (it) => it.enqueue(Buffer.from("data: aaaa")) });
  const result = await collapse(transcode(new Response(endless), { to: "gemini", maxFrame: 99 }));
  assert.match(result.error.message, /limit/);
});

test("a chunk larger than the inbox", async () => {
  const long = CHAT.replace(events(CHAT)[1], events(CHAT)[1].repeat(2000));
  const result = await collapse(transcode(new Response(long), { to: "anthropic" }));
  assert.ok(result.text === (await collapse(long)).text);
});

test("wrong arguments throw, and leave the body unread", async () => {
  const response = new Response(CHAT);
  assert.throws(() => transcode(response, { to: "klingon" }), /TypeError.*anthropic/);
  assert.throws(() => transcode(response, {}), /TypeError.*`to`/);
  assert.throws(() => transcode(CHAT, { to: "anthropic" }), /TypeError.*Response/);
  assert.equal(await response.text(), CHAT);
});
