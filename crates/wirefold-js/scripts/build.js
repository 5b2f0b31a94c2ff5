// Builds the WebAssembly module and its glue into wasm/, and the TypeScript into dist/.

import { execFileSync, execSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";

const cargo = (words, options) =>
  execFileSync("cargo", words.flat(), { stdio: ["ignore", "pipe", "inherit"], ...options });
const profile = process.env.WIREFOLD_PROFILE ?? "release";
const thisCrate = ["--locked", "--package", "wirefold-js"];

const log = cargo(
  [
    ["build", ...thisCrate, "--features", "module", "--profile", profile],
    ["--target", "wasm32-unknown-unknown", "--message-format", "json-render-diagnostics"],
  ],
  {
    env: { ...process.env, RUSTFLAGS: `${process.env.RUSTFLAGS ?? ""} -Ctarget-feature=+simd128` },
    encoding: "utf8",
    maxBuffer: Infinity,
  },
);
const files = log.split("\n").flatMap((line) => (line && JSON.parse(line).filenames) || []);
const module = files.findLast((file) => file.endsWith(".wasm"));

for (const folder of ["wasm", "dist"]) rmSync(folder, { recursive: true, force: true });
cargo([["run", ...thisCrate, "--features", "glue", "--example", "glue", "--", module, "wasm"]]);

if (!existsSync("node_modules/typescript")) execSync("npm ci", { stdio: "inherit" });
execSync("npx tsc", { stdio: "inherit" });
