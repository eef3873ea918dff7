import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { buildMementos, checkMementos, exportMementos, parseResponse } from "../dist/index.js";
import { countTokens } from "../dist/models/tokenizer.js";
import { boundaryQuality, labelledTraces } from "./support/boundary-quality.js";
import { PYTHON } from "./support/programs.js";
import { reusedNumbersKept } from "./support/reused-numbers.js";
import { DATA, dataPath, extractThinking, readJsonl, realTraces } from "./support/shared-data.js";
import { model, traces, workspace } from "./support/workspace.js";

describe.skipIf(!DATA)("real data (needs RECAPKIT_TEST_DATA)", () => {
  it("every complete trace comes out whole, with short mementos that keep the reused numbers", async () => {
    const sources = new Map(realTraces().map((source) => [source.id, source]));
    const { rows, failures } = await workspace().build(dataPath("traces"), { untagged: "thinking" });
    expect(rows.length + failures.length).toBe(sources.size);
    expect(new Set(failures.map(({ cause }) => cause))).toEqual(new Set(["cut_off"]));
    // The source's own flag is a guess, and misses a few that stop in mid-line.
    for (const { id } of failures)
      expect(sources.get(id).looks_cut_off || !/[.!?]\s*$/.test(sources.get(id).response)).toBe(true);

    const parsed = rows.map(({ id, problem, response }) => ({ id, problem, ...parseResponse(response) }));
    for (const { id, blocks, faults } of parsed) {
      expect(faults).toEqual([]);
      expect(blocks.map(({ text }) => text).join("")).toBe(extractThinking(sources.get(id)));
      for (const { text, summary } of blocks) {
        expect(summary.length).toBeLessThanOrEqual(text.length / 4);
        expect(countTokens(summary)).toBeLessThanOrEqual(countTokens(text) / 4);
      }
    }
    expect(reusedNumbersKept(parsed, ({ summary }) => summary)).toBeGreaterThanOrEqual(0.95);
  });

  it.each([
    ["eval-full-response.jsonl", 3, "Define", "We are given", "We have"],
    ["llama-factory-reasoning-parts.jsonl", 2, "What are the schools", "Okay, the user", "I'm sorry"],
    ["memento-pipeline-input.jsonl", 1, "Find all values", "Okay, so I have", ""],
    ["ollama-thinking.json", 3, "Let \\[", "I have this piecewise", "The function"],
    ["openai-chat-completion-reasoning-content.jsonl", 2, "", "好的", "大模型"],
    ["openai-responses-api.jsonl", 3, "A very special", "Okay, let's try", "Olivia"],
    ["sky-t1-begin-of-thought.jsonl", 3, "Every morning", "So I have", ""],
    ["repacked/openai-messages.jsonl", 3, "The set of points", "Okay, so I need", "To find"],
    ["repacked/openr1-generations.jsonl", 3, "The set of points", "Okay, so I need", "To find"],
    ["repacked/openr1-generations.parquet", 3, "The set of points", "Okay, so I need", "To find"],
    ["repacked/openthoughts-conversations.jsonl", 3, "Each vertex", "So I've got", ""],
    ["repacked/s1k.jsonl", 3, "The set of points", "Okay, so I need", "To find"],
  ])("the shape of %s is recognised", async (name, count, ...openings) => {
    const { rows, failures } = await workspace().build(dataPath("shapes", name));
    // One real row has a second </think> in the middle of its answer.
    const causes = name.startsWith("llama-factory") ? ["stray_delimiter"] : [];
    expect([rows.length, failures.map(({ cause }) => cause)]).toEqual([count, causes]);
    const parts = [rows[0].problem, rows[0].sentences.join("").trim(), parseResponse(rows[0].response).answer];
    expect(parts.map((text, index) => text.slice(0, openings[index].length))).toEqual(openings);
    expect(rows[0].response).not.toMatch(/_of_(thought|solution)|<answer>/);
  });

  it("a file of problems has no traces, but serves as a benchmark", async () => {
    const { build, write, path } = workspace();
    const benchmark = dataPath("shapes", "verl-aime25.parquet");
    await expect(build(benchmark)).rejects.toMatchObject({ code: "no_trace" });
    const response = (await build(traces(1, 1))).rows[0].response;
    const problems = readJsonl(dataPath("answers", "problems.jsonl"));
    const input = write(
      "x.jsonl",
      problems.map(({ problem }) => ({ problem, response })),
    );
    const report = await exportMementos({ input, to: "trl", out: path("e"), exclude: [benchmark] });
    // Thirty of the problems are the benchmark's, from another source. One is reworded throughout.
    const kept = new Set(readJsonl(path("e/train.jsonl")).map(({ messages }) => messages[0].content));
    const removed = problems.filter(({ problem }) => !kept.has(problem));
    expect(removed.map(({ id }) => /aime25/.test(id))).toEqual(Array(29).fill(true));
    expect(report.rows.failed).toBe(0);
  });

  it("published mementos pass the check, and can be cut again", async () => {
    const input = dataPath("mementos", "published.jsonl");
    expect((await checkMementos({ input })).rows).toEqual({ read: 3, valid: 3, faulty: 0 });
    const { rows } = await workspace().build(input);
    expect(rows.map(({ sentences }) => sentences.join(""))).toEqual(
      readJsonl(input).map(({ blocks }) => blocks.join("\n\n")),
    );
  });

  it("published mementos would all be accepted from a model", async () => {
    const { requireUsable } = await import("../dist/memento/summarise/model/validate-memento.js");
    for (const { problem, blocks, summaries } of readJsonl(dataPath("mementos", "published.jsonl"))) {
      for (const [index, block] of blocks.entries())
        expect(() => requireUsable(summaries[index], index, block, problem)).not.toThrow();
    }
  });

  it("the built-in scorer beats paragraph breaks on held-out problems", () => {
    const { paragraphs, "built-in": builtIn } = boundaryQuality(labelledTraces("held-out"));
    for (const measure of ["auc", "f1", "cutPrecision"]) expect(builtIn[measure]).toBeGreaterThan(paragraphs[measure]);
  });
});

describe("Python datasets", { tags: "python" }, () => {
  it("writes Parquet that we read as the same rows, in every compression", async () => {
    const { build, write, path } = workspace();
    const rows = traces(5, 2).map(({ id, problem, response }, difficulty) => ({
      id,
      difficulty,
      messages: [
        { role: "user", content: problem },
        { role: "assistant", content: response },
      ],
    }));
    const codecs = ["snappy", "zstd", "gzip", "brotli", "lz4"];
    const script =
      "import sys, pyarrow.json as j, pyarrow.parquet as p; [p.write_table(j.read_json(sys.argv[1]), f'{sys.argv[1]}.{c}', compression=c, row_group_size=2, data_page_size=1024) for c in sys.argv[2:]]";
    execFileSync(PYTHON, ["-c", script, write("rows", rows), ...codecs]);
    const expected = (await build(rows)).rows;
    for (const codec of codecs) expect((await build(path(`rows.${codec}`))).rows).toEqual(expected);
  });

  it("loads both configs of both formats, and an export, with the values that were written", async () => {
    const { build, path } = workspace();
    const input = traces(3).map((row, index) => (index === 2 ? { ...row, domain: "数学", difficulty: 7 } : row));
    const options = { ...(await model({ dropRate: 0.5 })).options, judge: "flagged", maxRewrites: 0 };
    const { rows } = await build(input, { ...options, out: "jsonl" });
    await buildMementos({ ...options, input: path("input.jsonl"), out: path("parquet") });
    await exportMementos({ input: path("parquet"), to: "trl", out: path("export") });

    const folders = [["parquet"], ["parquet", "full"], ["jsonl"], ["jsonl", "full"], ["export"]];
    const script =
      "import datasets, json, sys; print(json.dumps([datasets.load_dataset(*a, split='train').to_list() for a in json.loads(sys.argv[1])]))";
    const env = { ...process.env, HF_HOME: path("hf"), HF_HUB_OFFLINE: "1", HF_DATASETS_DISABLE_PROGRESS_BARS: "1" };
    const loaded = JSON.parse(
      execFileSync(PYTHON, ["-c", script, JSON.stringify(folders.map(([name, ...rest]) => [path(name), ...rest]))], {
        env,
      }),
    );
    const five = rows.map(({ problem, response, domain, source, difficulty }) => ({
      problem,
      response,
      domain,
      source,
      difficulty,
    }));
    expect(loaded.slice(0, 4)).toEqual([five, rows, five, rows]);
    expect(loaded[4].map(({ messages }) => messages[1].content)).toEqual(rows.map(({ response }) => response));
  });
});
