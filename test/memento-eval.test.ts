import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compareRuns, evaluateMementos, formatResponse, replayCache } from "../dist/index.js";
import { csv } from "./support/annotations.js";
import { mementoServer, toyModel } from "./support/memento-server.js";
import { DATA, dataPath, readJsonl } from "./support/shared-data.js";
import { writeToyModel } from "./support/toy-model.js";
import { cli, evaluatedModel, readPublishedFiles, start, workspace } from "./support/workspace.js";

const sums = (count) =>
  Array.from({ length: count }, (_, n) => ({ id: `p${n}`, problem: `Add ${n} and 10.`, answer: n + 10 }));
const addend = ({ text }) => Number(/Add (\d+)/.exec(text)[1]);
const boxed = (value) => `So it is $\\boxed{${value}}$.`;
const inBlocks = (answer) =>
  formatResponse({ blocks: Array(3).fill({ text: [...Array(60).keys()].join(" "), summary: "Counted." }), answer });
const samplesIn = (out) => readJsonl(join(out, "samples.jsonl"));

async function scored(rows, options = {}) {
  const space = workspace();
  const out = space.path("out");
  const report = await evaluateMementos({
    input: space.write(options.name ?? "in.jsonl", rows),
    out,
    ...options.flags,
  });
  return { report, out, space, samples: samplesIn(out) };
}

describe("generating", () => {
  test("samples as the paper does, each with its own seed, and keeps wrong, unparsed and failed apart", async () => {
    const replies = [boxed(10), boxed(99), "I give up.", { status: 400 }];
    const server = await evaluatedModel((asked) => replies[addend(asked)]);
    const { report, out, space } = await scored(sums(4), { flags: { ...server.options, samples: 2 } });
    expect(report.verdicts).toMatchObject({ correct: 2, wrong: 2, unparsed: 2, failed: 2 });
    expect(report.scores.pass_at_1).toMatchObject({ mean: 0.333333, items: 3 });
    expect(report.failed_by_cause).toEqual({ request_rejected: 2 });
    expect(server.requests[0].body).toMatchObject({
      temperature: 0.6,
      top_p: 0.95,
      top_k: 20,
      max_tokens: 30_000,
      skip_special_tokens: false,
    });
    expect(new Set(server.requests.map(({ body }) => body.seed)).size).toBe(8);
    expect(readFileSync(join(out, "results.md"), "utf8")).toContain("| pass@1 % | 33.3 |");

    replies[3] = boxed(13);
    const again = await evaluateMementos({ input: space.path("in.jsonl"), out, ...server.options, samples: 3 });
    expect([server.count, again.verdicts.failed, again.scores.pass_at_3.mean]).toEqual([8 + 2 + 4, 0, 0.5]);
  });

  test("says when stored responses are used, and where a run departs from its preset", async () => {
    const [server, notices] = [await evaluatedModel(() => boxed(10)), []];
    const flags = { ...server.options, preset: "gpqa-diamond", onNotice: (message) => notices.push(message) };
    const { report, out, space } = await scored(sums(1), { flags: { ...flags, maxTokens: 900, system: "Be brief." } });
    expect(report.departures.slice(1)).toEqual([
      "It allows only 900 tokens a response.",
      "It has a prompt or system message of its own.",
    ]);
    expect(notices).toEqual([]);
    await evaluateMementos({ input: space.path("in.jsonl"), out, ...flags, overwrite: true });
    expect(notices).toEqual([expect.stringContaining("Stored responses of scripted")]);
  });

  test("a cut-off reply is a result, and neither its thinking nor its last number is an answer", async () => {
    const replies = [
      { text: "", finish: "length", message: { reasoning_content: boxed(10) } },
      { text: "We have 1 + 10 = 11", finish: "length" },
      { text: `${boxed(12)} ${"Wait, let me check that again, to be sure of it. ".repeat(40)}`, finish: "length" },
      { text: `${boxed(13)}<|im_end|>`, message: { reasoning: `Perhaps ${boxed(7)}` } },
    ];
    const server = await evaluatedModel((asked) => replies[addend(asked)]);
    const { report, samples } = await scored(sums(4), { flags: server.options });
    expect(samples.map(({ verdict }) => verdict)).toEqual(["unparsed", "unparsed", "unparsed", "correct"]);
    expect([server.count, report.scores.cut_off.mean, report.scores.looping.mean]).toEqual([4, 0.75, 0.25]);
  });

  test.each(["11, which goes in \\boxed{} once checked. 10", "10, so \\boxed{", "\\boxed{10"])(
    "a reply that is cut off after %j has no answer",
    async (ending) => {
      const row = { ...sums(1)[0], response: `We have ${ending}`, finish_reason: "length" };
      expect((await scored([row])).samples[0].verdict).toBe("unparsed");
    },
  );

  test("one problem that always fails does not stop the run, and stays failed when the folder is scored again", async () => {
    const server = await evaluatedModel((asked) => (addend(asked) === 0 ? { status: 400 } : boxed(11)));
    const flags = { ...server.options, samples: 4, maxConsecutiveFailures: 3 };
    const { report, out, space } = await scored(sums(2), { flags });
    expect(report.verdicts).toMatchObject({ correct: 4, failed: 4 });
    const again = await evaluateMementos({ input: out, out: space.path("again") });
    expect([again.problems, again.verdicts]).toEqual([2, report.verdicts]);

    server.script = () => ({ status: 400 });
    await expect(scored(sums(2), { flags })).rejects.toThrow("in a row failed");
  });

  test("a bad row past --limit is no failure", async () => {
    const server = await evaluatedModel(() => boxed(10));
    const { report } = await scored([...sums(1), { problem: "Why?" }], { flags: { ...server.options, limit: 1 } });
    expect(report.rows).toMatchObject({ written: 1, failed: 0 });
  });

  test("a server that ignores the token limit is named, on a resumed run too", async () => {
    const server = await evaluatedModel(() => ({ text: boxed(10), usage: { completion_tokens: 500 } }));
    const { out, space } = await scored(sums(1), { flags: { ...server.options, maxTokens: 16 } });
    const { notes } = await evaluateMementos({ input: space.path("in.jsonl"), out, ...server.options, maxTokens: 16 });
    expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([16]);
    expect(notes).toContainEqual(expect.stringContaining("ignores the token limit: 1 response ran past 16"));
  });

  test("GPQA's options are shuffled alike in every run, and the preset says what is not as in the paper", async () => {
    const rows = Array.from({ length: 12 }, (_, n) => ({
      "Record ID": `rec${n}`,
      Question: `Which gas, number ${n}?`,
      "Correct Answer": "Neon\n",
      "Incorrect Answer 1": "Iron",
      "Incorrect Answer 2": "Salt",
      "Incorrect Answer 3": "Glass",
    }));
    const server = await evaluatedModel(
      ({ text }) => `Because it glows, \\boxed{\\text{(${/([A-D])\. Neon/.exec(text)[1]})}}`,
    );
    const flags = { ...server.options, preset: "GPQA_Diamond" };
    const [first, second] = [
      await scored(csv(rows), { name: "gpqa.csv", flags }),
      await scored(rows.toReversed(), { flags }),
    ];
    expect(first.report).toMatchObject({
      verdicts: { correct: 24 },
      departures: ["It has 12 problems, and GPQA-Diamond has 198."],
    });
    expect(new Set(first.samples.map(({ gold }) => gold)).size).toBe(4);
    expect(first.samples[0].id).toBe("rec0");
    expect((await compareRuns({ a: first.out, b: second.out })).shared_items).toBe(12);
  });

  test.each([
    [{ Problem: "Add 1.", Answer: "073" }, "73"],
    [{ question: "Add 1.", answer: "It is 9 * 2 = 18.\n#### 18" }, "18"],
    [{ problem: "Add 1.", solution: "Halve it, to get $\\boxed{\\frac12}$." }, "0.5"],
    [{ prompt: [{ role: "user", content: "Add 1." }], reward_model: { ground_truth: "[1, 2]" } }, "[1,2]"],
    [{ question: "Add 1.", final_answer: ["$2$"] }, "2"],
    [{ question: "Add 1.", subject: "algebra", choices: ["3", "0", "1"], answer: 0 }, "A"],
    [{ question: "Add 1.", options: ["$\\frac12$", "$2$"], answer: "A" }, "0.5"],
    [{ question: "Add 1. (A) one (B) two", answer: "(B)" }, "\\textbf{(B)}"],
  ])("reads the gold answer of %j", async (row, reply) => {
    const server = await evaluatedModel(() => boxed(reply));
    expect((await scored([row], { flags: server.options })).report.verdicts.correct).toBe(1);
  });

  test("rows that cannot be marked fail by name, and a repeated problem is asked once", async () => {
    const server = await evaluatedModel(() => boxed(10));
    const [first] = sums(1);
    const rows = [
      first,
      first,
      { ...first, answer: 11 },
      { problem: "Why?" },
      { answer: 3 },
      { problem: "Which?", options: ["x", "y"], answer: 1 },
    ];
    const { report } = await scored(rows, { flags: server.options });
    expect(report.failed_by_cause).toEqual({ conflicting_gold: 1, no_gold: 1, no_problem: 1, bad_gold: 1 });
    expect([server.count, report.skipped_by_reason]).toEqual([1, { duplicate_problem: 1 }]);
  });

  test("a killed run resumes to the same files, and asks for nothing twice but what was in flight", async () => {
    const space = workspace();
    const script = (asked, { seed }) => inBlocks(boxed(addend(asked) + 10 + (seed % 3)));
    const server = await evaluatedModel(script);
    const args = (out) => [
      "memento",
      "eval",
      space.write("in.jsonl", sums(10)),
      "--out",
      space.path(out),
      ...server.flags,
      "--samples",
      "6",
      "--workers",
      "4",
    ];
    expect((await cli(args("whole"))).code).toBe(0);
    const run = start(args("killed"));
    server.script = (...request) => {
      if (server.count === 60 + 30) run.child.kill("SIGKILL");
      return script(...request);
    };
    await run.done;
    expect(existsSync(space.path("killed/report.json"))).toBe(false);
    expect((await cli(args("killed"))).stdout).toContain("maj@6");
    expect(readPublishedFiles(space.path("killed"))).toEqual(readPublishedFiles(space.path("whole")));
    expect(server.count).toBeLessThanOrEqual(120 + 5);
  });
});

test("a wrong answer does not keep its response in memory", () => {
  const script = `
    import { ProblemTally } from "./dist/memento/eval/problem-tally.js";
    const tally = new ProblemTally({ problem: { kind: "math", text: "", gold: "1" } });
    for (let n = 0; n < 200; n++) {
      const response = Buffer.from("x".repeat(500_000) + (1e14 + n)).toString();
      tally.add({ verdict: "wrong", answer: response.slice(-15), measures: {} });
    }`;
  expect(spawnSync(process.execPath, ["--max-old-space-size=64", "--input-type=module", "-e", script]).status).toBe(0);
});

describe("the cache", () => {
  const problems = [..."XYZ"].map((answer, n) => ({ problem: `Toy ${n}`, answer }));

  test("a training's folder stands for its GGUF, and is served by its own name", async () => {
    const space = workspace();
    space.write("sft/model/config.json", "{}");
    const options = { input: space.write("toy.jsonl", problems), model: space.path("sft"), out: space.path("out") };
    await expect(evaluateMementos(options)).rejects.toThrow("rerun the same memento train");
    writeToyModel(space.path("sft/model.gguf"));
    const report = await evaluateMementos({ ...options, maxTokens: 20, threads: 1, cacheTokens: 4096 });
    expect(report.cache.source).toBe("measured");
    const { client } = await mementoServer({ model: options.model });
    expect((await client.models.list()).data.map(({ id }) => id)).toEqual(["sft"]);
  });

  test("a GGUF file gives what our server gives, as measured there, and eviction shows in a comparison", async () => {
    const space = workspace();
    const input = space.write("toy.jsonl", problems);
    const run = (out, options) =>
      evaluateMementos({ input, out: space.path(out), samples: 4, maxTokens: 400, workers: 1, ...options });
    const server = await mementoServer();
    const model = toyModel();
    const served = await run("served", { model: "toy", baseUrl: `${server.url}/v1` });
    const local = await run("local", { model, threads: 1, cacheTokens: 4096 });
    expect(local.scores).toEqual(served.scores);
    expect(served.cache.source).toBe("measured");
    expect(served.scores.well_formed.mean).toBeGreaterThan(0.8);

    const full = await run("full", { model: "toy", baseUrl: `${server.url}/v1`, keepLastNBlocks: -1 });
    expect(full.cache.peak_ratio).toBe(1);
    const { scores, settings } = await compareRuns({ a: space.path("full"), b: space.path("served") });
    expect(scores.peak_tokens.difference.mean).toBeLessThan(0);
    expect(settings).toEqual({ keep_last_n_blocks: { a: -1, b: null } });

    writeToyModel(model, { seed: 99 });
    await expect(run("local", { model, threads: 1, cacheTokens: 4096 })).rejects.toThrow("--model: was");
  });

  test("saved responses are replayed as memento kv replays them, and drawn", async () => {
    const rows = sums(3).map((row, n) => ({ ...row, response: inBlocks(boxed(n === 0 ? 0 : row.answer)) }));
    const { report, out, space } = await scored(rows);
    const kv = await replayCache({ input: space.path("in.jsonl") });
    expect(report.cache).toMatchObject({ source: "replayed", peak_ratio: kv.peak_ratio, area_ratio: kv.area_ratio });
    expect(report.scores.peak_tokens.mean).toBeCloseTo(kv.peak_tokens.evicted, 1);
    expect(report.cache.accuracy_by_size.find(({ evicted }) => evicted > 0)).toMatchObject({
      evicted: 0.666667,
      full: 0,
    });
    expect(readFileSync(join(out, "accuracy-by-cache.svg"), "utf8")).toMatch(/No eviction[\s\S]*With eviction/);
    expect((await replayCache({ input: join(out, "samples.jsonl") })).peak_ratio).toBe(kv.peak_ratio);
  });
});

describe("saved responses", () => {
  test("two spellings of a wrong answer vote together, wherever their rows stand", async () => {
    const replies = ["1/2", "0.5", "\\frac{1}{2}", "10", "10.0"];
    const rows = replies.flatMap((reply) =>
      sums(2).map((row) => ({ ...row, id: `${row.id}-${reply}`, response: boxed(reply) })),
    );
    const { report, out, space } = await scored(rows);
    expect(readJsonl(join(out, "items.jsonl"))[0].scores).toMatchObject({ pass_at_1: 0.4, pass_at_5: 1, maj_at_5: 0 });
    expect((await evaluateMementos({ input: out, out: space.path("again") })).scores).toEqual(report.scores);
  });

  test.each([
    [{ reasoning: "I think that it is \\boxed{7}, all told." }, "wrong"],
    [{ reasoning: "I think about it for a while.", content: "7" }, "wrong"],
    [{ responses: [boxed(10)] }, "correct"],
    [{ prediction: 10 }, "correct"],
    [{ response: "<think>It is \\boxed{10}" }, "unparsed"],
    [{ response: "", finish_reason: "length" }, "unparsed"],
    [{ response: { choices: [{ message: { content: boxed(10) } }] } }, "correct"],
  ])("%j is %s, and never marked by the gold answer beside it", async (fields, verdict) => {
    expect((await scored([{ ...sums(1)[0], ...fields }])).samples[0].verdict).toBe(verdict);
  });

  test("problems with no responses and no model are refused, with the remedy", async () => {
    const space = workspace();
    const { code, stderr } = await cli([
      "memento",
      "eval",
      space.write("in.jsonl", sums(2)),
      "--out",
      space.path("out"),
    ]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("Give --model")]);
  });

  test.skipIf(!DATA)("no real trace that ends well is taken for a loop", async () => {
    const input = ["mip-gsm8k", "sky-t1-aime24", "topology-math500"].map((name) => dataPath("traces", `${name}.jsonl`));
    const { scores, rows, verdicts } = await evaluateMementos({ input, out: workspace().path("out") });
    expect([rows.written, scores.looping.mean, verdicts.unparsed]).toEqual([72, 0, 0]);
  });
});

test("code goes into LiveCodeBench's file only when whole, and its grades come back", async () => {
  const rows = ["b_2", "a_1"].map((question_id) => ({
    question_id,
    question_content: `Print ${question_id}.`,
    starter_code: "class Solution:",
  }));
  const program =
    "<think>```python\nprint(0)\n```</think>Here:\n```python\nif True:\n    print(1)\n```\nIt prints:\n```\n1\n```";
  let isDown = true;
  const server = await evaluatedModel(({ text }) =>
    text.includes("a_1") ? program : isDown ? { status: 400 } : "No idea.",
  );
  const { out, space } = await scored(rows, { flags: server.options });
  const file = join(out, "livecodebench.json");
  expect([existsSync(file), server.requests[0].text]).toEqual([false, expect.stringContaining("class Solution:")]);

  isDown = false;
  const options = { input: space.path("in.jsonl"), out, ...server.options };
  expect((await evaluateMementos(options)).scores.pass_at_1).toBeUndefined();
  const written = JSON.parse(readFileSync(file, "utf8"));
  expect(written).toEqual([
    { question_id: "a_1", code_list: ["if True:\n    print(1)"] },
    { question_id: "b_2", code_list: [""] },
  ]);
  const graded = (list) =>
    space.write("x_eval_all.json", JSON.stringify(list.map((row, at) => ({ ...row, graded_list: [at === 0] }))));
  expect((await evaluateMementos({ ...options, grades: graded(written) })).verdicts).toMatchObject({
    correct: 1,
    unparsed: 1,
  });
  const stale = graded(written.map((row) => ({ ...row, code_list: ["pass"] })));
  expect((await evaluateMementos({ ...options, grades: stale })).failed_by_cause).toEqual({ other_code: 2 });
});

describe("files that could be misread", () => {
  const asked = async (row) => {
    const server = await evaluatedModel(() => boxed("B"));
    const { report } = await scored([row, ...sums(1)], { flags: server.options });
    const texts = server.requests.map(({ body }) => body.messages[0].content);
    return { report, text: texts.find((text) => !text.startsWith("Add")) };
  };

  test("options in named columns, and a passage, are asked with the question", async () => {
    const options = { "Option A": "Rome", "Option B": "Paris", "Option C": "Oslo" };
    expect((await asked({ Question: "Capital?", ...options, "Correct Answer": "B" })).text).toContain("B. Paris");
    expect((await asked({ Body: "Tom has 3.", Question: "How many?", Answer: 3 })).text).toMatch(/^Tom has 3.\s+How/);
  });

  test.each([
    [{ answer: "B" }, "no_options"],
    [{ answer: 2, choices: ["1", "2", "3", "4"] }, "bad_gold"],
    [{ answer: 2 ** 64 }, "bad_gold"],
    [{ answer: "02-Jan" }, "bad_gold"],
    [{ answer: "1,23457E+11" }, "bad_gold"],
    [{ answer: "#DIV/0!" }, "bad_gold"],
    [{ answer: "n/a" }, "no_gold"],
  ])("%j fails as %s", async (row, cause) => {
    expect((await asked({ question: "Which is it?", ...row })).report.failed_by_cause).toEqual({ [cause]: 1 });
  });

  test("a saved GPQA letter is marked by the order in its prompt, and never by ours", async () => {
    const wrong = { "Incorrect Answer 1": "b", "Incorrect Answer 2": "c", "Incorrect Answer 3": "d" };
    const row = { "Correct Answer": "a", ...wrong, response: boxed("C") };
    const { report } = await scored([
      { ...row, Question: "Which?\nA) d\nB) b\nC) a\nD) c" },
      { ...row, Question: "Which?" },
    ]);
    expect([report.verdicts.correct, report.failed_by_cause]).toEqual([1, { unknown_order: 1 }]);
  });

  test("a null among the responses fails alone, and two models are scored apart", async () => {
    const row = { question: "1 + 1?", answer: 2 };
    const { report } = await scored([
      { ...row, model: "big", responses: [boxed(2), boxed(3), null] },
      { ...row, model: "small", responses: [boxed(3), boxed(3)] },
    ]);
    expect(report.verdicts).toMatchObject({ correct: 1, wrong: 3, failed: 1 });
    expect(report.by_model).toMatchObject({ big: { pass_at_2: { mean: 1 } }, small: { pass_at_2: { mean: 0 } } });
    expect(report.scores.pass_at_2).toBeUndefined();
  });
});

describe("compare", () => {
  const run = async (rows, isRight) =>
    (
      await scored(
        rows.map((row) => ({ ...row, responses: [0, 1].map(() => boxed(isRight(row.answer - 10) ? row.answer : 0)) })),
      )
    ).out;

  test("pairs the shared problems, whatever their ids, and lists the flips", async () => {
    const a = await run(sums(50), (n) => n < 20);
    const b = await run(
      sums(40).map((row) => ({ ...row, id: `other-${row.id}` })),
      (n) => n > 0 && n < 33,
    );
    const { shared_items, scores, flips } = await compareRuns({ a, b });
    expect([shared_items, scores.pass_at_1.a, scores.pass_at_1.b]).toEqual([40, 0.5, 0.8]);
    expect(scores.pass_at_1.difference).toMatchObject({
      mean: 0.3,
      low: expect.closeTo(0.133, 2),
      high: expect.closeTo(0.467, 2),
    });
    expect([flips.gained.length, flips.lost]).toEqual([13, [{ id: "p0", question: "Add 0 and 10.", a: 1, b: 0 }]]);

    const plot = workspace().path("plots/both.svg");
    expect((await cli(["compare", a, b, "--plot", plot])).stdout).toContain("B's pass@1 is higher.");
    expect(readFileSync(plot, "utf8")).toContain("40 shared problems");
    expect((await cli(["compare", a, a, "--markdown"])).stdout).toContain(
      "| pass@1 % | 40.0 | 40.0 | 0.0 | -5.8 to +5.8 |",
    );
  });

  test("says why two folders cannot be compared", async () => {
    const [a, b] = [await run(sums(2), () => true), await run(sums(4).slice(2), () => true)];
    await expect(compareRuns({ a, b })).rejects.toThrow("no scored item in common");
    await expect(compareRuns({ a, b: workspace().root })).rejects.toThrow("holds no evaluation's results");
  });
});
