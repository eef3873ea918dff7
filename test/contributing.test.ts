import { randomUUID } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { startRedis } from "./support/redis.js";

/** Applies each code block of the page whose first line names a file. A `ts` block is a new file, and a `diff` edits one. */
function applyExamples(page, root) {
  for (const [, language, name, code] of page.matchAll(/```(ts|diff)\n\/\/ (src\/\S+)\n(.*?)```/gs)) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    if (language === "ts") writeFileSync(path, code);
    else writeFileSync(path, code.split("@@\n").reduce(applyHunk, readFileSync(path, "utf8")));
  }
}

function applyHunk(text, hunk) {
  const before = hunk.replace(/^\+.*\n/gm, "").replace(/^[ -]/gm, "");
  const after = hunk.replace(/^-.*\n/gm, "").replace(/^[ +]/gm, "");
  expect(text).toContain(before);
  return text.replace(before, () => after);
}

describe("the examples in CONTRIBUTING.md", { tags: "install" }, () => {
  const cwd = join(tmpdir(), `recapkit-contributing-${randomUUID()}`);
  const recapkit = (line) => execa("node", ["dist/cli/main.js", ...line.split(" ")], { cwd, reject: false });

  beforeAll(async () => {
    for (const name of ["src", "examples", "package.json", "tsconfig.json"])
      cpSync(name, join(cwd, name), { recursive: true });
    symlinkSync(resolve("node_modules"), join(cwd, "node_modules"));
    applyExamples(readFileSync("CONTRIBUTING.md", "utf8"), cwd);
    await execa("node", ["node_modules/typescript/bin/tsc", "--declaration", "false"], { cwd });
  }, 240_000);
  afterAll(() => rmSync(cwd, { recursive: true, force: true }));

  it("add a flag, with its help, validation and resume rule", async () => {
    const build = (flags) => recapkit(`memento build examples/traces.jsonl --out built ${flags}`);
    expect((await build("--help")).stdout).toMatch(/--max-chars <n> +skip a trace .*\(default: 4000000\)/);
    expect((await build("--max-chars 0")).stderr).toContain("--max-chars: must be a whole number of 1 or more");
    expect((await build("--max-chars 1500")).stdout).toContain("1 written, 2 skipped");
    expect((await build("--max-chars 2000")).stderr).toContain("--max-chars: was 1500, now 2000");
  });

  it("add a flag that a folder from before it resumes under", async () => {
    await execa("node", [resolve("dist/cli/main.js"), "memento", "build", "examples/traces.jsonl", "--out=old"], {
      cwd,
    });
    expect((await recapkit("memento build examples/traces.jsonl --out old")).stdout).toContain("3 written");
  });

  it("add a job that gives the same rows alone and on a worker", async () => {
    const redis = await startRedis();
    const worker = recapkit(`worker --queue ${redis.url}`);
    try {
      expect((await recapkit("memento count examples/traces.jsonl --out alone")).stdout).toContain("3 written");
      await recapkit(`memento count examples/traces.jsonl --out queued --queue ${redis.url}`);
    } finally {
      worker.kill();
      await worker;
      await redis.close();
    }
    const [alone, queued] = ["alone", "queued"].map((out) => readFileSync(join(cwd, out, "counts.jsonl"), "utf8"));
    expect(alone).toMatch(/^\{"id":"coprime-sum","tokens":\d{3,4}\}\n/);
    expect(queued).toBe(alone);
  });
});
