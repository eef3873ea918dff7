import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { checkMementos, estimateMementos } from "../dist/index.js";
import { readJsonl } from "./support/shared-data.js";
import { cli, model, trace, traces, workspace } from "./support/workspace.js";

const stagesOf = (server) => server.requests.map(({ stage }) => stage);
const ALL_PASS = { passRates: [1, 1, 1] };
const BUILT_IN_SCORER = { scorer: "builtin" };

/** Has the judge give these scores to a block's first, second and third drafts, and 9 to other blocks. */
const judging = (block, scores) => (request, normal) => {
  if (request.stage !== "judge" || !request.blocks.has(block)) return undefined;
  const version = ["First", "Second", "Third"].findIndex((word) =>
    request.task.includes(`<memento n="${block}">\n${word}`),
  );
  let left = scores[version];
  const marks = Object.entries({ formulas: 3, numbers: 2, methods: 2, checks: 1, faithful: 1, order: 1 }).map(
    ([name, most]) => {
      const mark = Math.min(most, left);
      left -= mark;
      return `${name}=${mark}`;
    },
  );
  return {
    text: normal.replace(
      new RegExp(`(<verdict n="${block}">\\n).*\\n.*`),
      `$1${marks.join(" ")}\nSay why, ${version}.`,
    ),
  };
};

describe("the model stages", () => {
  it("take one call each for all of a trace's blocks", async () => {
    const server = await model(ALL_PASS);
    const { rows, report, out } = await workspace().build(traces(1, 12), server.options);
    expect(stagesOf(server)).toEqual(["score", "compress", "judge"]);
    expect(server.requests[2].numbers).toHaveLength(rows[0].blocks.length);
    expect(rows[0].sentences.join("")).toBe(trace(0, 12).thinking);
    expect(rows[0].judge_scores).toEqual(rows[0].blocks.map(() => 9));
    expect(rows[0].judge_marks[0]).toEqual([3, 2, 2, 1, 1, 0]);
    expect(report.usage.prompt_tokens).toBe(
      server.requests.reduce((total, { promptTokens }) => total + promptTokens, 0),
    );
    expect((await checkMementos({ input: out })).statistics.judged_8_or_better).toBe(1);
  });

  it("cut where the model scores highest", async () => {
    const script = ({ stage, prompt }) => {
      const ratings = Array.from(
        prompt.matchAll(/^\[(\d+)\] (.*)/gm),
        ([, n, text]) => `${n}:${text.startsWith("Now let me count the stock of the quarry") ? 3 : 0}`,
      );
      return stage === "score" ? { text: `Here you are:\n${ratings.reverse().join("\n")}` } : undefined;
    };
    const { rows } = await workspace().build(traces(1), (await model({ script })).options);
    expect(rows[0].blocks.slice(1).map(([first]) => rows[0].sentences[first])).toEqual([
      expect.stringContaining("stock of the quarry"),
    ]);
  });

  it("send only the blocks concerned to rewriting and re-judging, and keep the best version", async () => {
    const server = await model({ ...ALL_PASS, script: judging(2, [5, 7, 6]) });
    const { rows } = await workspace().build(traces(1, 12), { ...server.options, ...BUILT_IN_SCORER });
    expect(server.requests.slice(2).map(({ stage, numbers }) => `${stage} ${numbers}`)).toEqual([
      "rewrite 2",
      "judge 2",
      "rewrite 2",
      "judge 2",
    ]);
    expect(server.requests[2].task).toContain("Say why, 0.");
    expect(rows[0].block_summaries[1]).toMatch(/^Second draft/);
    expect([rows[0].judge_scores[1], rows[0].rewrites.slice(0, 3)]).toEqual([7, [0, 2, 0]]);
  });

  it("fail a trace whose memento stays very poor", async () => {
    const server = await model({ ...ALL_PASS, script: judging(1, [1, 3, 2]) });
    const { rows, failures } = await workspace().build(traces(1), server.options);
    expect({ rows, failures }).toMatchObject({
      rows: [],
      failures: [{ cause: "weak_memento", message: expect.stringContaining("scores 3 of 10") }],
    });
  });

  it("fail a trace whose memento keeps an invented number", async () => {
    const server = await model({ script: (_, normal) => ({ text: normal.replace("draft.", "draft. It is 98765.") }) });
    expect((await workspace().build(traces(1), server.options)).failures).toMatchObject([
      { cause: "weak_memento", message: expect.stringContaining("98765") },
    ]);
  });

  it("put lost and invented numbers in the feedback, though the judge is content", async () => {
    const script = ({ stage }, normal) =>
      stage === "compress" ? { text: normal.replace("draft.", "draft. It is 98765.") } : undefined;
    const server = await model({ ...ALL_PASS, dropRate: 1, script });
    const { rows } = await workspace().build(traces(1), { ...server.options, ...BUILT_IN_SCORER });
    const handedOn = /(\d+)\.\s*$/.exec(rows[0].sentences[rows[0].blocks[0][1]])[1];
    expect(server.requests[2].task).toContain(`Missing, though later reasoning uses them: ${handedOn}.`);
    expect(server.requests[2].task).toContain("so remove: 98765");
    expect(rows[0].block_summaries[0]).toContain(handedOn);
    expect([...rows[0].missing_facts, ...rows[0].invented_numbers].flat()).toEqual([]);
  });

  it("judge and rewrite only flagged blocks in the thrifty mode", async () => {
    const script = ({ stage }, normal) =>
      stage === "compress" ? { text: normal.replace(/(n="2">\n.*?) [\d; ]+\n/, "$1\n") } : undefined;
    const server = await model({ script });
    const { rows, report } = await workspace().build(traces(1, 12), { ...server.options, judge: "flagged" });
    expect(server.requests.slice(1).map(({ stage, numbers }) => `${stage} ${numbers}`)).toEqual([
      "judge 2",
      "rewrite 2",
    ]);
    expect(report.methods.scorer).toBe("built-in");
    expect(rows[0]).toMatchObject({ judged_blocks: [], missing_facts: rows[0].blocks.map(() => []) });
  });

  it("repeat the previous call's prefix when judging, for providers' caches", async () => {
    const server = await model({ passRates: [0, 1, 1] });
    await workspace().build(traces(1), { ...server.options, ...BUILT_IN_SCORER });
    const prefixes = server.requests.map(
      ({ body, prompt }) => body.messages[0].content + prompt.slice(0, prompt.lastIndexOf("</block>")),
    );
    expect(stagesOf(server)).toEqual(["compress", "judge", "rewrite", "judge"]);
    expect(new Set(prefixes).size).toBe(1);
  });

  it("may each use another model", async () => {
    const server = await model({ passRates: [0, 1, 1] });
    await workspace().build(traces(1), {
      ...server.options,
      scoreModel: "small",
      judgeModel: "strict",
      compressModel: "large",
      temperature: 0.2,
    });
    expect(server.requests.map(({ body }) => body.model)).toEqual(["small", "large", "strict", "large", "strict"]);
    expect(server.requests[0].body.temperature).toBe(0.2);
  });

  it("go in windows for a small context, with the same rows", async () => {
    const { build } = workspace();
    const [roomy, small] = [await model(), await model()];
    const expected = await build(traces(1, 24), roomy.options);
    const windowed = await build(traces(1, 24), { ...small.options, contextTokens: 3000 });
    expect(windowed.rows).toEqual(expected.rows);
    expect(
      Math.max(...small.requests.map(({ promptTokens, body }) => promptTokens + body.max_tokens)),
    ).toBeLessThanOrEqual(3000);
  });

  it.each([
    [
      "refuses the prompt",
      {
        status: 400,
        error: { type: "exceed_context_size_error", message: "the request exceeds the available context size" },
      },
    ],
    ["runs out of context in mid-reply", { text: "<memento", finish: "length" }],
  ])("find the windows by themselves when the server %s", async (_, overflow) => {
    const { build } = workspace();
    const small = await model({ script: ({ promptTokens }) => (promptTokens > 2500 ? overflow : undefined) });
    const { rows } = await build(traces(1, 24), { ...small.options, out: "o" });
    expect(rows).toEqual((await build(traces(1, 24), (await model()).options)).rows);
    small.requests = [];
    await build(traces(1, 24), { ...small.options, out: "o", overwrite: true });
    expect(small.requests).toEqual([]);
  });

  it("name a context that not even one block fits", async () => {
    const server = await model({
      script: () => ({ status: 400, error: { code: "context_length_exceeded", message: "Too much." } }),
    });
    expect((await workspace().build(traces(1), server.options)).failures).toMatchObject([
      { cause: "context_too_small" },
    ]);
  });

  it("use a user's own prompt, and refuse a misnamed one", async () => {
    const { build, write, path } = workspace();
    const server = await model();
    write("prompts/system.txt", "\uFEFFBe brief.\r\n");
    await build(traces(1), { ...server.options, prompts: path("prompts") });
    expect(server.requests[1].body.messages[0].content).toBe("Be brief.");
    write("prompts/jugde.txt", "Judge.");
    await expect(build(traces(1), { ...server.options, prompts: path("prompts") })).rejects.toThrow(
      "jugde.txt is not the name of a prompt",
    );
  });

  it("take the original's command line and write its file", async () => {
    const { write, path } = workspace();
    const server = await model({ passRates: [0, 0, 0] });
    const input = write(
      "in.jsonl",
      [0, 1].map((seed) => ({ task_id: `ot-${seed}`, cot: `<think>${trace(seed).thinking}</think>` })),
    );
    const flags =
      "--api-key sk-test-key --workers 2 --limit 1 --two-pass-scoring --variance-penalty 1 --max-block-size 40 --min-block-tokens 100";
    const more = "--max-iterations 2 --score-threshold 7 --batch-size 10 --include-problem --no-early-stop";
    const { code } = await cli([
      "memento",
      "build",
      "--input",
      input,
      "--output-dir",
      path("o"),
      ...server.flags,
      ...`${flags} ${more}`.split(" "),
    ]);
    expect(code).toBe(0);
    expect(stagesOf(server)).toEqual(["score", "score", "compress", "judge", "rewrite", "judge"]);
    expect(server.requests[0].headers.authorization).toBe("Bearer sk-test-key");
    const results = readJsonl(path("o/pipeline_results.jsonl"));
    expect(results).toMatchObject([
      { task_id: "ot-0", avg_final_score: 6, sentences: expect.any(Array), boundary_scores: expect.any(Array) },
    ]);
    const [{ sentences, blocks }] = results;
    const original_cot = `<think>${trace(0).thinking}</think>`;
    expect(results[0]).toMatchObject({ num_sentences: sentences.length, num_blocks: blocks.length, original_cot });
    expect((await checkMementos({ input: path("o/pipeline_results.jsonl") })).rows.valid).toBe(1);
  });

  it("warn of the original's flags where no model is named", async () => {
    const notices = [];
    await workspace().build(traces(1), { twoPassScoring: true, threads: 1, onNotice: (text) => notices.push(text) });
    expect(notices).toEqual([expect.stringContaining("Not used: --two-pass-scoring.")]);
  });
});

describe("an estimate", () => {
  it("sends and writes nothing, and is near what the build then uses", async () => {
    const { build, write, path } = workspace();
    const server = await model();
    const options = { ...server.options, input: write("in.jsonl", traces(12, 30)), price: ["2,8"] };
    const { usage, rows } = await estimateMementos({ ...options, out: path("o") });
    expect([server.requests, existsSync(join(path("o"))), rows.usable]).toEqual([[], false, 12]);
    const actual = (await build(options.input, options)).report.usage;
    for (const key of ["calls", "prompt_tokens", "cost_usd"])
      expect(Math.abs(usage[key] / actual[key] - 1)).toBeLessThan(0.25);
  });

  it("knows list prices, and says when it has none", async () => {
    const input = workspace().write("in.jsonl", traces(2));
    expect((await estimateMementos({ input, model: "gpt-4o-mini" })).usage.cost_usd).toBeGreaterThan(0);
    expect((await estimateMementos({ input, model: "my-own" })).usage.cost_usd).toBeNull();
  });
});
