// The tap, under the official SDKs and alone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { collapse, tap } from "wirefold";
import { CHAT, MESSAGES, Provider, serve, signal } from "./support.js";

for (const [Sdk, body] of [
  [OpenAI, CHAT],
  [Anthropic, MESSAGES],
]) {
  async function start(t, model) {
    const [provider, seen, called] = [new Provider(), [], signal()];
    const onEnd = (it) => called.resolve(seen.push(it));
    const client = new Sdk({
      apiKey: "test",
      baseURL: await serve(t, provider.answer),
      maxRetries: 0,
      fetch: tap(fetch, onEnd),
    });
    const api = client.chat?.completions ?? client.messages;
    const stream = api.create({ model, messages: [], max_tokens: 9, stream: true });
    async function only() {
      await called.promise;
      await setImmediate();
      assert.equal(seen.length, 1);
      return seen[0];
    }
    return { provider, stream, only };
  }

  for (const model of ["slow", "slow gzip"]) {
    test(`${Sdk.name}: a whole stream is not held back (${model})`, async (t) => {
      const { provider, stream, only } = await start(t, model);
      const wasEarly = [];
      for await (const _ of await stream) {
        wasEarly.push(!provider.hasSentAll);
        provider.goOn();
      }
      const seen = await only();
      assert.equal(wasEarly[0], true);
      assert.equal(wasEarly.length, body.match(/^data: \{(?!"type": ?"ping")/gm).length);
      assert.deepEqual(seen.result, await collapse(body));
      assert.deepEqual([seen.result.whole, seen.status], [true, 200]);
      assert.ok(seen.timeToFirstToken > 0 && seen.timeToFirstToken <= seen.totalTime);
    });

    test(`${Sdk.name}: a client that leaves early (${model})`, async (t) => {
      const { provider, stream, only } = await start(t, model);
      for await (const _ of await stream) break;
      const { end, result } = await only();
      assert.deepEqual([end, result.outcome], ["dropped", "truncated"]);
      assert.equal(result.model, (await collapse(body)).model);
      await provider.clientLeft;
    });
  }

  test(`${Sdk.name}: an abort with no read after it`, async (t) => {
    const { stream, only } = await start(t, "slow");
    (await stream).controller.abort();
    assert.equal((await only()).end, "dropped");
  });

  test(`${Sdk.name}: a connection that breaks`, async (t) => {
    const { provider, stream, only } = await start(t, "broken");
    await assert.rejects(async () => {
      for await (const _ of await stream) provider.goOn();
    });
    const { end, result } = await only();
    assert.deepEqual([end, result.outcome], ["failed", "truncated"]);
  });

  test(`${Sdk.name}: an error status`, async (t) => {
    const { stream, only } = await start(t, "denied");
    await assert.rejects(stream, Sdk.RateLimitError);
    const { error } = (await only()).result;
    assert.deepEqual([error.class, error.status, error.retry_after_ms], ["rate_limit", 429, 7000]);
  });
}

test("the head and the bytes are the same, even if the callback throws", async (t) => {
  const logged = t.mock.method(console, "error", () => {});
  const url = await serve(t, new Provider().answer);
  const upstream = await fetch(url, { method: "POST", body: '{"model": "gzip"}' });
  const response = tap(upstream, (seen) => assert.fail(`${seen.end} ${seen.length}`));
  assert.deepEqual([response.url, [...response.headers]], [upstream.url, [...upstream.headers]]);
  assert.equal(await response.text(), CHAT);
  assert.equal(logged.mock.calls[0].arguments[1].message, `ended ${Buffer.byteLength(CHAT)}`);
});

test("a response with no body", () => {
  const ends = [];
  tap(new Response(null, { status: 204 }), (seen) => ends.push(seen.end));
  assert.deepEqual(ends, ["ended"]);
});

test("a response that is forgotten", async () => {
  setFlagsFromString("--expose-gc");
  const ends = [];
  tap(new Response(new ReadableStream()), (seen) => ends.push(seen.end));
  for (let tries = 0; tries < 100 && ends.length === 0; tries++) {
    runInNewContext("gc()");
    await setImmediate();
  }
  assert.deepEqual(ends, ["dropped"]);
});

test("a wrapped fetch calls back for a request that fails before its headers", async (t) => {
  const [url, seen] = [await serve(t, (request) => request.destroy()), []];
  const tapped = tap(fetch, (it) => seen.push(it));
  await assert.rejects(tapped(url), (error) => error === seen[0].exception);
  await assert.rejects(tapped(new Request(url, { signal: AbortSignal.abort() })));
  assert.deepEqual(
    seen.map((it) => [it.end, it.status, it.url, it.result.whole]),
    [
      ["failed", undefined, url, false],
      ["dropped", undefined, `${url}/`, false],
    ],
  );
  assert.throws(() => tap(fetch, () => {}, { colour: true }), /TypeError.*colour/);
});

test("a wrapped fetch counts from the request", async (t) => {
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const seen = signal();
  const slowFetch = async () => {
    now += 5000;
    return new Response(CHAT);
  };
  await (await tap(slowFetch, seen.resolve)("/")).text();
  assert.equal((await seen.promise).totalTime, 5000);
});

test("a reader that brings its own buffer", async () => {
  const [seen, pieces] = [signal(), []];
  const reader = tap(new Response(CHAT), seen.resolve).body.getReader({ mode: "byob" });
  const read = () => reader.read(new Uint8Array(99));
  for (let next = await read(); !next.done; next = await read()) pieces.push(next.value);
  assert.equal(Buffer.concat(pieces).toString(), CHAT);
  assert.ok((await seen.promise).result.whole);
});
