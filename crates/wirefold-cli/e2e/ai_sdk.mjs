// Prints where the streams in FOLDER/TARGET/ break the schemas of Vercel's AI SDK. See sdk_types.py.

import { readdirSync, readFileSync } from "node:fs";
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createCohere } from "@ai-sdk/cohere";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";

let body = Buffer.alloc(0);
const fetch = async () => new Response(body);
const options = {
  apiKey: "none",
  name: "none",
  region: "none",
  baseURL: "http://unused.test",
  fetch,
};
const models = [
  ["openai-chat", createOpenAI(options).chat("m")],
  ["openai-chat", createOpenAICompatible(options).chatModel("m")],
  ["openai-responses", createOpenAI(options).responses("m")],
  ["anthropic", createAnthropic(options)("m")],
  ["gemini", createGoogleGenerativeAI(options)("m")],
  ["cohere", createCohere(options)("m")],
  ["bedrock-converse", createAmazonBedrock(options)("m")],
];
const prompt = [{ role: "user", content: [{ type: "text", text: "Hi" }] }];

/** The errors that say that an event broke a schema, as opposed to those that the stream reports. */
async function faultsIn(model) {
  const errors = [];
  try {
    for await (const part of (await model.doStream({ prompt, maxOutputTokens: 9 })).stream) {
      if (part.type === "error") errors.push(part.error);
    }
  } catch (error) {
    errors.push(error);
  }
  return errors.filter((error) =>
    /TypeValidation|JSONParse|InvalidResponse|TypeError/.test(error?.name),
  );
}

for (const [target, model] of models) {
  for (const name of readdirSync(`${process.argv[2]}/${target}`)) {
    body = readFileSync(`${process.argv[2]}/${target}/${name}`);
    const [fault] = await faultsIn(model);
    const message = fault?.message.replace(/\s+/g, " ").slice(0, 400);
    if (fault) console.log(`${target}/${name}: ${model.provider}: ${message}`);
  }
}
