import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { buildMementos, checkMementos, parseResponse, readStatus } from "../dist/index.js";
import { readJsonl } from "./support/shared-data.js";
import { cli, jsonl, readBuilt, readPublishedFiles, trace, traces, workspace } from "./support/workspace.js";

describe("a build with no model", () => {
  it("writes the published columns, with blocks that join to the thinking", async () => {
    const source = trace(1);
    const { out, rows, report } = await workspace().build([{ ...source, domain: "math", difficulty: 7 }]);
    const published = ["problem", "response", "domain", "source", "difficulty"];
    expect(Object.keys(readJsonl(join(out, "data/train.jsonl"))[0])).toEqual(published);
    expect(Object.keys(rows[0]).slice(0, 10)).toEqual([
      ...published,
      "sentences",
      "blocks",
      "block_summaries",
      "id",
      "boundary_scores",
    ]);
    expect(rows[0]).toMatchObject({ id: "t1", problem: source.problem, domain: "math", source: null, difficulty: 7 });

    const { blocks, answer, faults } = parseResponse(rows[0].response);
    expect({ answer, faults }).toEqual({ answer: source.answer, faults: [] });
    expect(blocks.length).toBeGreaterThan(1);
    expect(blocks.map(({ text }) => text).join("")).toBe(source.thinking);
    expect(rows[0].blocks.map(([first, last]) => rows[0].sentences.slice(first, last + 1).join(""))).toEqual(
      blocks.map(({ text }) => text),
    );
    expect(rows[0].boundary_scores).toHaveLength(rows[0].sentences.length - 1);
    for (const { text, summary } of blocks) {
      expect(text).toMatch(/^Now let me count/);
      expect(summary).toContain(`running total is ${/(\d+)\.\s*$/.exec(text)[1]}`);
      expect(summary.length).toBeLessThanOrEqual(text.length / 4);
    }
    expect(report.methods).toMatchObject({ scorer: "built-in", compressor: "built-in extractive", judge: null });
    expect(readFileSync(join(out, "README.md"), "utf8")).toContain("No model was used");
  });

  it("keeps input order and gives the same bytes on threads as on one core", async () => {
    const { build } = workspace();
    const input = Array.from({ length: 70 }, (_, seed) => trace(seed, 1 + ((seed * 7) % 12)));
    const [one, many] = [await build(input, { threads: 1 }), await build(input, { threads: 3 })];
    expect(many.rows.map(({ id }) => id)).toEqual(input.map(({ id }) => id));
    expect(readPublishedFiles(many.out)).toEqual(readPublishedFiles(one.out));
  });

  it("names a row that fails on a thread", async () => {
    const { report } = await workspace().build(traces(40), { threads: 2, maxBlockSize: 2 });
    expect(report.failed_by_cause).toEqual({ cannot_segment: 40 });
  });

  it("bounds the mean block by default, and not under the paper's objective", async () => {
    const { build } = workspace();
    const bounded = await build(traces(1, 12));
    const bare = await build(traces(1, 12), { meanBlockTokens: false });
    expect(bounded.report.statistics.mean_block_tokens).toBeGreaterThanOrEqual(400);
    expect(bare.report.statistics.mean_block_tokens).toBeLessThan(400);
  });

  it("re-segments a memento row without changing its text", async () => {
    const { build } = workspace();
    const first = await build(traces(2, 12));
    const second = await build(first.out, { meanBlockTokens: [1000, 3000] });
    expect(second.rows.map(({ sentences }) => sentences.join(""))).toEqual(
      first.rows.map(({ sentences }) => sentences.join("")),
    );
    expect(second.rows[0].blocks.length).toBeLessThan(first.rows[0].blocks.length);
  });

  it.each([
    ["a few words", "Yes, it is."],
    ["one unbroken run", "a".repeat(5000)],
    ["only code", `\`\`\`python\n${"total += weights[index] * 17\n".repeat(200)}\`\`\``],
    ["only punctuation", "... --- ..."],
    ["a tokenizer's special text", "The text ends with <|endoftext|> in it."],
  ])("gives a valid row for thinking that is %s", async (_, thinking) => {
    const { out, rows } = await workspace().build([{ problem: "p", thinking, final_response: "a" }]);
    expect(rows[0].sentences.join("")).toBe(thinking);
    expect((await checkMementos({ input: out })).rows).toEqual({ read: 1, valid: 1, faulty: 0 });
  });
});

describe("the output folder", () => {
  it("refuses other settings by name, and takes them with overwrite", async () => {
    const { build } = workspace();
    const before = readPublishedFiles((await build(traces(2), { out: "o" })).out);
    await expect(build(traces(2), { out: "o", minBlockTokens: 900 })).rejects.toThrow(
      "--min-block-tokens: was 200, now 900",
    );
    expect(readPublishedFiles((await build(traces(2), { out: "o" })).out)).toEqual(before);
    expect((await build(traces(2), { out: "o", minBlockTokens: 900, overwrite: true })).rows[0].blocks).toHaveLength(1);
  });

  it("lets a trial grow, but not a dataset shrink or change its input", async () => {
    const { build, write } = workspace();
    expect((await build(traces(5), { out: "o", limit: 2 })).rows).toHaveLength(2);
    expect((await build(traces(5), { out: "o" })).rows).toHaveLength(5);
    await expect(build(traces(5), { out: "o", limit: 2 })).rejects.toThrow("--limit");
    await expect(build(write("other.jsonl", traces(1)), { out: "o" })).rejects.toThrow("INPUT");
  });

  it("follows an input that was edited between runs", async () => {
    const { build } = workspace();
    await build(traces(2), { out: "o" });
    const { rows } = await build([trace(7), { ...trace(8), id: "t0" }], { out: "o" });
    expect(rows.map(({ sentences }) => sentences.join(""))).toEqual([trace(7).thinking, trace(8).thinking]);
  });

  it("keeps its dataset when a rerun meets an emptied input", async () => {
    const { build, path } = workspace();
    await build(traces(3), { out: "o" });
    await expect(build([], { out: "o" })).rejects.toThrow("holds no rows");
    expect(readBuilt(path("o")).rows).toHaveLength(3);
  });

  it("keeps its dataset when an overwrite cannot run", async () => {
    const { build, path } = workspace();
    await build(traces(3), { out: "o" });
    await expect(build(traces(3), { out: "o", overwrite: true, responseField: "typo" })).rejects.toThrow("typo");
    expect(readBuilt(path("o")).rows).toHaveLength(3);
  });

  it("never replaces its input, nor files that were added to it", async () => {
    const { build, write, path } = workspace();
    await build(traces(1), { out: "o", pipelineResults: true });
    await expect(build(path("o/data/train.jsonl"), { out: "o", overwrite: true })).rejects.toThrow("its own input");
    await build(traces(2), { out: "o" });
    expect(readJsonl(path("o/pipeline_results.jsonl"))).toHaveLength(2);
    write("o/data/test.jsonl", traces(1));
    await expect(build(traces(2), { out: "o" })).rejects.toThrow("test.jsonl is not ours");
  });

  it("never replaces a user's own files", async () => {
    const { build, write } = workspace();
    const own = write("o/data/mine.txt", "mine");
    await expect(build(traces(1), { out: "o" })).rejects.toMatchObject({ code: "folder_not_empty" });
    expect(readFileSync(own, "utf8")).toBe("mine");
  });

  it("does not read its own output back through a wider input", async () => {
    const { build, write, root } = workspace();
    write("traces.jsonl", traces(2));
    await build(root, { out: "o" });
    expect((await build(root, { out: "o" })).report.rows.read).toBe(2);
  });

  it("leaves no file of the old format behind", async () => {
    const { build, path } = workspace();
    await build(traces(1), { out: "o" });
    await buildMementos({ input: path("input.jsonl"), out: path("o"), overwrite: true });
    expect(readdirSync(path("o/data"))).toEqual(["train-00000-of-00001.parquet"]);
  });

  it("is refused if a later version made it", async () => {
    const { build, path } = workspace();
    await build(traces(1), { out: "o" });
    const { Database } = await import("../dist/jobs/state/sqlite.js");
    new Database(path("o/.recapkit/.cache/huggingface/state.db"), 1000).exec("PRAGMA user_version = 99");
    await expect(readStatus(path("o"))).rejects.toMatchObject({ code: "newer_format" });
    await expect(build(traces(1), { out: "o" })).rejects.toMatchObject({ code: "newer_format" });
  });
});

describe("the command line", () => {
  it("builds the shipped example, and prints only JSON with --json", async () => {
    const { path } = workspace();
    const { code, stdout } = await cli(["memento", "build", "examples/traces.jsonl", "--out", path("o"), "--json"]);
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toEqual(JSON.parse(readFileSync(path("o/report.json"), "utf8")));
    expect(JSON.parse(stdout).rows).toEqual({ read: 3, written: 3, skipped: 0, failed: 0 });
    expect((await cli(["memento", "check", path("o")])).stdout).toMatch(/Rows +3 +228,557/);
    expect((await cli(["status", path("o")])).stdout).toContain("has finished");
  });

  it("exits 1 when rows fail, with their place, cause and remedy", async () => {
    const { path } = workspace();
    const input = jsonl([...traces(1), { id: "plain", problem: "p", response: "Just a text." }]);
    const { code, stdout } = await cli(["memento", "build", "-", "--out", path("o")], { input });
    expect(code).toBe(1);
    expect(stdout).toMatch(/standard input, line 2 \(plain\).*--untagged thinking/);
    expect((await cli(["memento", "build", "-", "--out", path("o"), "--untagged", "skip"], { input })).code).toBe(0);
  });

  it.each([
    [["missing.jsonl", "--out", "o"], "no such file"],
    [["in.jsonl"], "--out: is required"],
    [["--out", "o"], "INPUT: name at least one file"],
    [["in.jsonl", "--out", "o", "--workers", "0"], "--workers: must be a whole number from 1"],
    [["in.jsonl", "--out", "o", "--mean-block-tokens", "900"], "LOW,HIGH"],
    [["in.jsonl", "--out", "o", "--judge", "flagged"], "--judge needs --model"],
    [["in.jsonl", "--out", "o", "--model", "gpt-4o"], "OPENAI_API_KEY"],
    [["in.jsonl", "--out", "o", "--wrokers", "2"], "--workers"],
  ])("exits 2 for %j and writes nothing", async (args, message) => {
    const { root, write, path } = workspace();
    write("in.jsonl", traces(1));
    const { code, stdout, stderr } = await cli(["memento", "build", ...args, "--json"], { cwd: root });
    expect(code).toBe(2);
    expect(stderr).toContain(message);
    expect(JSON.parse(stdout).error.message).toContain(message);
    expect(existsSync(path("o"))).toBe(false);
  });

  it("says what is installed, and never shows a key", async () => {
    const { code, stdout } = await cli(["doctor", "--json"], { env: { OPENAI_API_KEY: "sk-very-secret", PATH: "" } });
    const found = Object.fromEntries(JSON.parse(stdout).checks.map((check) => [check.name, check.found]));
    expect(code).toBe(0);
    expect(found).toMatchObject({ "Node.js": process.versions.node, "API key": "set", "llama-server": null });
    expect(stdout).not.toContain("very-secret");
  });
});
