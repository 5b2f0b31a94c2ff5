// Filters that are written in JavaScript.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Collapser, collapse, transcode } from "wirefold";
import { CHAT, MESSAGES } from "./support.js";

const written = (body, filter) =>
  collapse(transcode(new Response(body), { to: "anthropic", seed: 1, filter }));

test("deltas come back as they went, even if the filter uses the package", async () => {
  const copy = (delta, onward) => {
    new Collapser().push("x".repeat(9999));
    onward.send({ ...delta, seen: true });
  };
  assert.deepEqual(await written(MESSAGES, copy), await written(MESSAGES));
});

test("changing text in place, and dropping a block", async () => {
  const result = await written(MESSAGES, (delta, onward) => {
    if (delta.field === "text") delta.text = delta.text.toUpperCase();
    if (delta.kind !== "reasoning") onward.send(delta);
  });
  assert.equal(result.text, (await collapse(MESSAGES)).text.toUpperCase());
  assert.ok(result.choices[0].blocks.every((it) => it.type !== "reasoning"));
});

test("stopping", async () => {
  const { error, toolCalls } = await written(CHAT, (delta, onward) =>
    delta.name === "forecast" ? onward.stop("not allowed") : onward.send(delta),
  );
  assert.deepEqual([error.message, toolCalls], ["not allowed", []]);
});

test("a late delta is not lost in silence", async () => {
  const late = [];
  await written(CHAT, (delta, onward) => late.push(() => onward.send(delta)));
  assert.throws(late[0], /until the filter returns/);
});

test("a filter that fails lets nothing through", async (t) => {
  t.mock.method(console, "error", () => {});
  for (const filter of [
    (delta, onward) => assert.fail(onward.send(delta)),
    (_, onward) => onward.send({ type: "append" }),
    async (delta, onward) => onward.send(delta),
  ]) {
    const { outcome, text } = await written(CHAT, filter);
    assert.deepEqual([outcome, text], ["error", ""]);
  }
});
