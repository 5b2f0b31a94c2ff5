// Exchanges, and the README's gateway under the official SDKs.

import assert from "node:assert/strict";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { collapse, Refusal, Route } from "wirefold";
import { CHAT, events, Provider, readmeExamples, run, serve, signal } from "./support.js";

const ASK = { model: "ours", max_tokens: 9, messages: [{ role: "user", content: "Weather?" }] };
const { gateway } = await run(readmeExamples().find((it) => it.includes("new Route")));

async function start(t, answer) {
  const provider = new Provider();
  process.env.UPSTREAM_URL = await serve(t, answer ?? provider.answer);
  const fetch = (...request) => gateway(new Request(...request));
  const options = { apiKey: "test", baseURL: process.env.UPSTREAM_URL, maxRetries: 0, fetch };
  return { provider, claude: new Anthropic(options).messages, openai: new OpenAI(options) };
}

test("a stream is live", async (t) => {
  const { provider, claude } = await start(t);
  const stream = claude.stream({ ...ASK, model: "slow gzip" }).on("text", provider.goOn);
  const [text, call] = (await stream.finalMessage()).content;
  assert.deepEqual([text.text, call.input], ["Checking Tromsø.", { city: "Tromsø" }]);
});

test("a body for another SDK", async (t) => {
  const answer = await (await start(t)).openai.responses.create({ model: "ours", input: "Hi" });
  assert.deepEqual([answer.model, answer.output_text], ["ours", "Checking Tromsø."]);
});

test("errors reach the SDK", async (t) => {
  const { provider, claude } = await start(t);
  await assert.rejects(claude.create({ ...ASK, model: "denied", stream: true }), { status: 429 });
  await assert.rejects(claude.create({ ...ASK, messages: [7] }), { status: 400 });
  const broken = claude.stream({ ...ASK, model: "broken" }).on("text", provider.goOn);
  await assert.rejects(broken.finalMessage(), Anthropic.APIError);
  const unreachable = await start(t, (request) => request.destroy());
  await assert.rejects(unreachable.claude.create(ASK), { status: 500, message: /be reached/ });
});

test("a client that leaves ends the source", async (t) => {
  const { provider, claude } = await start(t);
  for await (const _ of claude.stream({ ...ASK, model: "slow" })) break;
  await provider.clientLeft;
});

test("a route's options, a filter and the callback", async () => {
  const route = new Route("compatible", { model: "theirs", patch: { top_k: 2 } });
  const [exchange, done] = [route.exchange("/v1/messages", ASK), signal()];
  const { model, top_k } = JSON.parse(exchange.body);
  assert.deepEqual([exchange.path, model, top_k], ["/chat/completions", "theirs", 2]);
  const filter = (delta, onward) => delta.kind === "text" || onward.send(delta);
  const response = await exchange.respond(new Response(CHAT), { filter, onEnd: done.resolve });
  const types = (await response.json()).content.map((it) => it.type);
  assert.deepEqual(types, ["tool_use"]);
  assert.deepEqual((await done.promise).result, await collapse(CHAT));
  await assert.rejects(exchange.respond(new Response(CHAT)), /already/);
});

test("a keep-alive settles the head", async () => {
  const start = new TextEncoder().encode(events(CHAT)[0]);
  const silent = new Response(new ReadableStream({ start: (it) => it.enqueue(start) }));
  const exchange = new Route("openai").exchange("/messages", { ...ASK, stream: true });
  const response = await exchange.respond(silent, { keepAlive: 1 });
  assert.equal(response.headers.get("content-type"), "text/event-stream");
  await response.body.cancel();
});

test("a wrong path is refused, and a wrong option throws at once", () => {
  const isNotFound = (it) => it instanceof Refusal && it.response().status === 404;
  assert.throws(() => new Route("openai").exchange("/v1/embeddings", ASK), isNotFound);
  assert.throws(() => new Route("klingon"), TypeError);
  assert.throws(() => new Route("openai", { modle: "m" }), /TypeError.*modle/);
});
