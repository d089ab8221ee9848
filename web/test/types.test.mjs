// src/data/types.ts against the JSON in real reports. Each part becomes a literal in a TypeScript
// file, and tsc says whether it fits its type.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { decompress } from "fzstd";
import { folder, llscope, root, write } from "./support.mjs";

function partsOf(profile) {
  const page = llscope(["report", profile, "-o", "-"]);
  const found = page.matchAll(/<script type="application\/zstd" id="part-([^"]+)">([^<]*)</g);
  const unpack = (text) => new TextDecoder().decode(decompress(Buffer.from(text, "base64")));
  return Object.fromEntries([...found].map(([, name, text]) => [name, JSON.parse(unpack(text))]));
}

/** What tsc holds against the parts. They may have keys that the page does not read. */
function complaints(parts) {
  const lines = [
    `import type { Parts } from ${JSON.stringify(join(root, "web/src/data/types"))};`,
    "declare function part<N extends keyof Parts>(name: N): <T extends Parts[N]>(json: T) => void;",
    ...Object.entries(parts).map(([name, json]) => `part("${name}")(${JSON.stringify(json)});`),
    // Every part that the page asks for by a fixed name must be there.
    "type Fixed = keyof { [N in keyof Parts as {} extends Record<N, 0> ? never : N]: 0 };",
    `export const absent: never = 0 as unknown as Exclude<Fixed, ${Object.keys(parts)
      .map((name) => `"${name}"`)
      .join("|")}>;`,
  ];
  const file = write("parts.ts", lines.join("\n"));
  const tsc = join(root, "web/node_modules/.bin/tsc");
  const options = ["--strict", "--noEmit", "--pretty", "false", "--lib", "es2023"];
  const result = spawnSync(tsc, [...options, file], { cwd: folder, encoding: "utf8" });
  assert.ifError(result.error);
  assert.equal(result.status === 0, result.stdout === "", result.stderr);
  return result.stdout;
}

function stored(name) {
  const bytes = readFileSync(join(root, "tests/fixtures", name));
  return write("stored.db", name.endsWith(".gz") ? gunzipSync(bytes) : bytes);
}

function made(command, words, status) {
  llscope([command, "-o", "made.db", ...words], status);
  return "made.db";
}

const shapes = join(root, "examples/shapes.c");
const crash = (...options) => made("run", ["-q", shapes, ...options, "--", "crash"], 139);

function partlyBuilt() {
  write("a.c", "int b(int (*)(void)), n; int f(void) { return n; } int main() { return b(f); }");
  llscope(["cc", "-c", "--collect=none", write("b.c", "int b(int (*f)(void)) { return f(); }")]);
  llscope(["cc", "--collect=calls,blocks,memory", "a.c", "b.o", "-o", "program"]);
  return made("record", ["-q", "./program"]);
}

const PROFILES = {
  "format 1": () => stored("format-1.db"),
  "format 2": () => stored("release-2/profile.db.gz"),
  "format 3, with every table": () => stored("release-3/profile.db.gz"),
  "format 4, with a pause": () => stored("format-4.db.gz"),
  "a crash": () => crash(),
  "a crash without debug info, with sampled lines": () => crash("-g0", "--sample-lines=4"),
  "a crash with nothing collected": () => crash("--collect=none"),
  "a program with probes in only a part": partlyBuilt,
  "findings and simulated caches": () =>
    made("run", ["-q", "--simulate=4K:2", join(root, "examples/orders.c"), "--", "3000", "9"]),
  "remarks and the front end": () =>
    made("run", ["-q", "--remarks", "--frontend", join(root, "examples/brighten.c"), "--", "2"]),
  "remarks without a run": () => made("remarks", [shapes]),
  "a compile alone": () => made("stack", [shapes]),
  "repeated compiles": () => made("passes", [shapes, "--repeat=2"]),
};

for (const [name, profile] of Object.entries(PROFILES))
  test(`the types fit the report of ${name}`, () => {
    assert.equal(complaints(partsOf(profile())), "");
  });

test("the check finds each kind of disagreement", () => {
  const parts = partsOf(stored("release-3/profile.db.gz"));
  assert.equal(complaints(parts), "");
  const damages = [
    [(copy) => delete copy.index.functions[1].symbol, /'symbol'/],
    [(copy) => Object.assign(copy.index.functions[1], { calls: "3" }), /'string' is not/],
    [(copy) => Object.assign(copy.passes.passes[0], { self_ns: null }), /'null' is not/],
    [(copy) => Object.assign(copy.samples.frames[0], { kind: "odd" }), /"odd"/],
    [(copy) => delete copy.crash, /"crash"/],
  ];
  for (const [damage, complaint] of damages) {
    const copy = structuredClone(parts);
    damage(copy);
    assert.match(complaints(copy), complaint);
  }
});
