// The packed files in headless Chromium, with no bundler.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, extname, join } from "node:path";
import { test } from "node:test";
import { chromium } from "playwright-core";
import { collapse } from "wirefold";
import { CHAT, PACKAGE, Provider, serve, streams } from "./support.js";

const TYPES = { ".js": "text/javascript", ".wasm": "application/wasm" };
const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath.find((file) => existsSync(file));

test("in a browser", async (t) => {
  const [provider, cases] = [new Provider(), streams().map((path) => readFileSync(path))];
  const url = await serve(t, (request, response) => {
    if (request.method === "POST") return provider.answer(request, response);
    if (request.url.startsWith("/case/")) return response.end(cases[request.url.slice(6)]);
    const type = TYPES[extname(request.url)];
    response.setHeader("content-type", type ?? "text/html");
    response.end(type && readFileSync(join(PACKAGE, request.url)));
  });
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);

  const { exports } = JSON.parse(readFileSync(join(PACKAGE, "package.json")));
  const got = await page.evaluate(inPage, [new URL(exports["."].default, url).href, cases.length]);
  const { results, text, seen, rewritten } = JSON.parse(got);
  for (const [number, body] of cases.entries()) {
    assert.equal(JSON.stringify(results[number]), JSON.stringify(await collapse(body)));
  }
  assert.equal(text, CHAT);
  assert.deepEqual([rewritten.dialect, rewritten.text], ["anthropic", "Checking Tromsø."]);
  assert.deepEqual(seen, [
    ["ended", "complete"],
    ["dropped", "truncated"],
  ]);
});

async function inPage([entry, count]) {
  const { collapse, tap, transcode } = await import(entry);
  const read = async (_, number) => collapse(await fetch(`/case/${number}`));
  const results = await Promise.all(Array.from({ length: count }, read));

  const seen = [];
  const ask = async (model) =>
    tap(await fetch("/", { method: "POST", body: JSON.stringify({ model }) }), (it) =>
      seen.push([it.end, it.result.outcome]),
    );
  const text = await (await ask("gzip")).text();
  const reader = (await ask("slow")).body.getReader();
  await reader.read();
  await reader.cancel();
  const rewritten = await collapse(transcode(new Response(text), { to: "anthropic" }));
  return JSON.stringify({ results, text, seen, rewritten });
}
