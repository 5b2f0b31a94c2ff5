// The package gives the command's findings, repairs and translations.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { check, RequestError, repair, translate } from "wirefold";
import { CORPUS, command } from "./support.js";

const CLIENTS = ["anthropic", "openai-chat", "openai-responses", "gemini"];
const TARGETS = ["openai", "compatible", "responses", "anthropic", "gemini", "bedrock"];
const PROVIDERS = ["anthropic", "openai", "gemini", "bedrock"];

const requestsIn = (folder) =>
  readdirSync(folder)
    .filter((name) => /(?<!\.expected)\.json$/.test(name))
    .map((name) => join(folder, name));
const rows = (findings) => findings.map((it) => ({ ...it, retryable: false }));

test("checks and repairs", () => {
  for (const [number, path] of requestsIn(join(CORPUS, "requests")).entries()) {
    const provider = PROVIDERS[number % PROVIDERS.length];
    const words = ["check", path, "--json", "--provider", provider, "--max-images=3"];
    const found = check(readFileSync(path), provider, { maxImages: 3 });
    assert.deepEqual(rows(found), JSON.parse(command(words)).findings);

    const done = repair(readFileSync(path, "utf8"), provider, { maxImages: 3, omit: true });
    const { request, fixed, findings } = JSON.parse(command([...words, "--omit"]));
    assert.deepEqual(
      [JSON.parse(done.body), rows(done.fixed), rows(done.findings)],
      [request, fixed, findings],
    );
  }
});

function assertTranslatesAsTheCommand(file, request, client, target) {
  let given;
  try {
    const { body, path, reports } = translate(request, { client, target, model: "m" });
    given = { request: JSON.parse(body), path, reports };
  } catch (error) {
    assert.ok(error instanceof RequestError, error);
    given = error.findings.length > 0 ? { findings: rows(error.findings) } : null;
  }
  const words = ["translate", file, "--json", "--from", client, "--target", target, "--model=m"];
  const printed = String(command(words, undefined, { mayFail: true }));
  assert.deepEqual(given, JSON.parse(printed || "null"), `${file} for ${target}`);
}

for (const client of CLIENTS) {
  test(`translations from ${client}`, () => {
    const file = join(CORPUS, "requests", client, "agent.json");
    const folder = process.env.CONVERSATIONS;
    const further = folder ? requestsIn(join(folder, client)) : [];
    for (const target of TARGETS) {
      assertTranslatesAsTheCommand(file, JSON.parse(readFileSync(file)), client, target);
      for (const it of further) assertTranslatesAsTheCommand(it, readFileSync(it), client, target);
    }
  });
}

test("wrong arguments throw", () => {
  assert.throws(() => check("{", "openai"), /RequestError.*line 1/);
  assert.throws(() => check({}, "nobody"), /TypeError.*provider/);
  assert.throws(() => check({}), /TypeError.*provider/);
  assert.throws(() => check(Promise.resolve("{}"), "openai"), /TypeError.*plain data/);
  assert.throws(() => translate({}, { max_tokens: 5 }), /TypeError.*maxTokens/);
});
