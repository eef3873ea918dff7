import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { compareRuns, estimateDramaEval, evaluateDrama, readStatus, scoreCaption } from "../dist/index.js";
import { annotation, csv, smallGraph } from "./support/annotations.js";
import { scriptedEmbedder } from "./support/reward-server.js";
import { startClassifier } from "./support/scripted-classifier.js";
import { rollout } from "./support/scripted-drama.js";
import { DATA, dataPath, readJsonl } from "./support/shared-data.js";
import { cli, dramaModel, evaluatedModel, workspace } from "./support/workspace.js";

const ROWS = [
  { id: "a", category: "film", reference: "Mara slaps Theo. Theo fires Mara.", prediction: "Mara slaps Theo." },
  { id: "b", category: "Film", reference: "Iris hides the ring.", prediction: "Iris hides the ring." },
  { id: "c", category: "stock", reference: "Omar opens the door.", prediction: "Omar never opens the door." },
];
const EVENTS = ["Mara slaps Theo.", "A dog barks."];

async function setUp(behaviour) {
  const [space, server] = [workspace(), await dramaModel(behaviour)];
  const scorer = scriptedEmbedder(server);
  let runs = 0;
  const run = (input, options = {}) =>
    evaluateDrama({
      input: Array.isArray(input) ? space.write("in.jsonl", input) : input,
      ...scorer,
      ...options,
      out: space.path(options.out ?? `out-${++runs}`),
    });
  const samples = (out = `out-${runs}`) => readJsonl(space.path(out, "samples.jsonl"));
  const flags = ["--embedder", scorer.embedder, "--embedder-url", server.url, "--classifier-url", server.url];
  return { space, server, scorer, run, samples, flags };
}

const texts = (samples) => samples.map(({ reference, prediction }) => [reference, prediction]);

describe("plain captions", () => {
  test("get the figures of drama score, with intervals and by category, and resume with no call", async () => {
    const { space, server, scorer, samples, flags } = await setUp();
    const args = ["drama", "eval", "-", "--out", space.path("out"), ...flags];
    const { code, stdout } = await cli(args, { input: ROWS.map((row) => JSON.stringify(row)).join("\n") });
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /Reward .* to .*Precision.*Recall.*Contradicted.*Invented.*Caption words.*film +2 .*stock.*official/s,
    );
    const [first, copy, denied] = samples("out");
    const alone = await scoreCaption({ reference: ROWS[0].reference, candidate: ROWS[0].prediction, ...scorer });
    expect(alone).toMatchObject(first.alignment);
    expect(first).toMatchObject({ reward: alone.reward, precision: alone.precision, caption_words: 3 });
    expect([copy.reward > first.reward, first.reward > denied.reward]).toEqual([true, true]);

    const asked = server.classifier.pairs().length;
    await cli(args, { input: ROWS.map((row) => JSON.stringify(row)).join("\n") });
    expect(server.classifier.pairs()).toHaveLength(asked);
    expect(await readStatus(space.path("out"))).toMatchObject({ status: "finished", rows: { written: 3 } });
  });

  const two = ROWS.slice(0, 2);
  const renamed = (rename) => two.map(({ id, reference, prediction }) => rename(id, reference, prediction));
  test.each([
    ["a spreadsheet's headings", csv(renamed((ID, a, b) => ({ ID, "Ground Truth": a, "Predicted Caption": b })))],
    ["a caption beside a prediction", renamed((video_id, caption, pred) => ({ video_id, caption, pred }))],
    ["a caption beside a reference", renamed((id, reference, caption) => ({ id, reference, caption }))],
    ["no ids", renamed((_, gt, output) => ({ gt, output }))],
    ["whole rollouts", renamed((id, reference, text) => ({ id, reference, response: rollout(text, "B") }))],
    ["thinking", renamed((id, reference, text) => ({ id, reference, output: `<think>Hm.</think>${text}` }))],
    ["a map by id", JSON.stringify(Object.fromEntries(renamed((id, gold, pred) => [id, { gold, pred }])))],
  ])("are read with %s", async (_, content) => {
    const { space, run, samples } = await setUp();
    await run(space.write("rows", content));
    expect(texts(samples())).toEqual(texts(two));
  });

  const [{ reference, prediction }] = ROWS;
  const tarsier = (idx, dataset, predicted) => ({ idx, dataset, text: { response: reference, prediction: predicted } });
  const tarsier2 = (idx, dataset, text) => ({
    messages: [
      { role: "user", content: [{ type: "text", text: "Describe it.", reference: null }] },
      { role: "assistant", content: [{ type: "text", text, reference }] },
    ],
    idx,
    dataset,
  });
  test.each([tarsier, tarsier2])("are read in DREAM-1K's own layout %#, with recall over its events", async (row) => {
    const { space, run, samples } = await setUp();
    const dream = (idx, text) => ({ ...row(idx, "DREAM/stock", text), vid: idx, extra_info: { events: EVENTS } });
    const predictions = space.write("p.jsonl", [dream(1, prediction), dream(2, "<error>"), row(1, "MVBench", "(A)")]);
    for (const report of [await run(predictions), await run([dream(1, ""), dream(2, "")], { predictions })]) {
      expect([report.failed_by_cause, report.skipped_by_reason]).toEqual([
        { no_prediction: 1 },
        { other_benchmark: 1 },
      ]);
      expect(report.by_category["DREAM/stock"].event_recall.mean).toBeCloseTo(0.5, 1);
    }
    expect(samples()[0]).toMatchObject({ reference, prediction, event_claims: EVENTS.map((text) => ({ text })) });
  });

  test("are joined by id, and what cannot be scored is counted by cause, never as 0", async () => {
    const { space, run } = await setUp();
    const same = "Iris hides the ring.";
    const references = [
      ...["copied", "absent", "blank", "listed", "copied"].map((id) => ({ id, caption: same })),
      { id: "copied", caption: "Another story." },
      { id: "empty", caption: "" },
      { id: "numbers", caption: "1 2 3" },
    ];
    const predicted = { copied: same, blank: " ", listed: [same, same], stray: same, numbers: same };
    const rows = Object.entries(predicted).map(([id, caption]) => JSON.stringify({ id, caption }));
    const report = await run(references, { predictions: space.write("p.jsonl", [...rows, "{broken"].join("\n")) });
    expect(report.failed_by_cause).toEqual({
      no_prediction: 2,
      bad_prediction: 1,
      unknown_id: 1,
      duplicate_id: 1,
      no_reference: 1,
      empty_reference: 1,
      bad_json: 1,
    });
    expect(report.rows).toEqual({ read: 10, written: 1, skipped: 1, failed: 8 });
    expect(report.scores.reward).toMatchObject({ items: 1, mean: expect.closeTo(1, 1) });
  });

  test("fail only the row whose reference makes too many claims", async () => {
    const { run } = await setUp();
    const reference = Array.from({ length: 1001 }, (_, at) => `Mara opens door ${at}.`).join(" ");
    const report = await run([{ ...ROWS[0], reference }, ROWS[1]]);
    expect([report.rows.written, report.failed_by_cause]).toEqual([1, { too_large: 1 }]);
  });

  test("with one id are samples of one item, and one in another language scores low", async () => {
    const { run } = await setUp();
    const report = await run([ROWS[1], { ...ROWS[1], prediction: "艾瑞丝把戒指藏了起来。" }, ROWS[2]], { limit: 1 });
    expect(report.scores.reward).toMatchObject({ items: 1, mean: expect.closeTo(0.5, 1) });
    expect([report.rows.written, report.notes]).toEqual([2, [expect.stringContaining("1 other_language")]]);
  });

  test.each([
    [[{ id: 1, caption: "A." }], undefined, {}, /holds no predictions: its fields are id, caption.*--predictions/],
    [[{ id: 1, prediction: "A." }], undefined, {}, /holds no references.*--reference-field/],
    [ROWS, [{ id: "z", caption: "A." }], {}, /No prediction has the id.*"a".*"z"/],
    [ROWS, [{ caption: "A." }], {}, /holds no ids/],
    [ROWS.map((row) => ({ ...row, model: row.id })), undefined, {}, /several models/],
    [ROWS, undefined, { judgeModel: "j" }, /--judge-model is for M-Drama/],
    [ROWS, undefined, { predictionField: "guess" }, /holds no predictions/],
  ])("are refused with a remedy (%#)", async (input, predictions, options, message) => {
    const { space, run } = await setUp();
    const files = predictions && { predictions: space.write("p.jsonl", predictions) };
    await expect(run(input, { ...files, ...options })).rejects.toThrow(message);
  });

  test("take named fields, and can be scored again from their folder and compared", async () => {
    const { space, run } = await setUp();
    const rows = ROWS.map(({ id, reference, prediction }) => ({ n: id, truth: reference, base: prediction }));
    const fields = { idField: "n", referenceField: "truth" };
    await run(rows, { ...fields, predictionField: "base", out: "base" });
    await run(rows.toReversed(), { ...fields, predictionField: "truth", out: "copy" });
    await run(space.path("base"), { out: "again" });
    const difference = async (b) =>
      (await compareRuns({ a: space.path("base"), b: space.path(b) })).scores.reward.difference;
    expect(await difference("again")).toMatchObject({ mean: 0, items: 3 });
    expect((await difference("copy")).mean).toBeGreaterThan(0);
  });

  test("call --graph-model only under the saga profile, as the estimate says", async () => {
    const { space, server, run } = await setUp();
    const notices = [];
    const extracting = { input: space.write("in.jsonl", ROWS), graphModel: "m", judgeUrl: server.url };
    const estimate = async (profile) => (await estimateDramaEval({ ...extracting, profile })).usage.calls;
    expect([await estimate("robust"), await estimate("saga")]).toEqual([0, 6]);
    const direct = await run(ROWS, { ...extracting, onNotice: (notice) => notices.push(notice) });
    expect([direct.usage.calls, notices]).toEqual([0, [expect.stringContaining("--graph-model is not called")]]);
    const saga = await run(ROWS, { ...extracting, profile: "saga" });
    expect([saga.usage.calls > 0, Object.keys(saga.scores)]).toEqual([true, ["reward", "caption_words"]]);
  });

  test("stop when the classifier fails, with no score, and keep its key out of the folder", async () => {
    let status = 400;
    const { space, server, run } = await setUp({ classifier: { script: () => ({ status }) } });
    const options = { out: "out", classifierKey: "sk-classifier-1" };
    await expect(run(ROWS, options)).rejects.toMatchObject({ code: "classifier_failed" });
    status = undefined;
    expect((await run(ROWS, options)).rows).toMatchObject({ written: 3, failed: 0 });
    expect(server.classifier.requests.at(-1).authorization).toBe("Bearer sk-classifier-1");
    for (const file of ["report.json", ".recapkit/.cache/huggingface/state.db"])
      expect(readFileSync(space.path("out", file), "latin1")).not.toContain("sk-classifier-1");
  });

  test.skipIf(!DATA)("of DREAM-1K score higher against their own references than against the next", async () => {
    const { space, run } = await setUp();
    const input = dataPath("captions/dream-1k.jsonl");
    const rows = readJsonl(input).slice(0, 21);
    const rewardOf = async (shift) => {
      const predicted = rows.slice(0, 20).map(({ id }, at) => ({ id, prediction: rows[at + shift].caption }));
      const { scores } = await run(input, { predictions: space.write("p.jsonl", predicted), limit: 20 });
      expect(scores.event_recall.items).toBe(20);
      return scores.reward;
    };
    expect((await rewardOf(0)).low).toBeGreaterThan((await rewardOf(1)).high);
  });
});

describe("scores of two scorers", () => {
  async function questions() {
    const tools = await setUp();
    const { space, run } = tools;
    const model = await evaluatedModel(({ text }) =>
      rollout("Mara slaps Theo.", text.includes("Options") ? "B" : "A lie"),
    );
    const shared = { video_id: "v0", stage: "test" };
    const input = space.write("data/test.jsonl", [
      annotation(0, { ...shared, qid: "mc" }),
      annotation(0, { ...shared, qid: "oe", q_type: "OE", candidates: null, answer: "He lied" }),
    ]);
    space.write("data/gt_graphs.json", JSON.stringify({ v0: smallGraph() }));
    await run(input, { ...model.options, blind: true, samples: 1, out: "generated" });
    const rescore = (options) => run(input, { predictions: space.path("generated"), ...options });
    return { ...tools, model, input, rescore };
  }

  test("are never mixed in a folder, and cost no second generation", async () => {
    const { model, input, run, samples, rescore } = await questions();
    const info = { model_id: "another-nli" };
    const doubter = await startClassifier({ info, infer: () => ({ entailment: 0, contradiction: 0 }) });
    onTestFinished(doubter.close);
    const [generated, notices] = [model.requests.length, []];
    const other = { classifierUrl: doubter.url, onNotice: (notice) => notices.push(notice) };
    const { scorers } = await run(input, { ...model.options, blind: true, samples: 1, out: "generated", ...other });
    expect([model.requests.length, doubter.pairs().length > 0]).toEqual([generated, true]);
    expect(scorers).toEqual({ oe_at_1: expect.stringMatching(/^scorer \d+ with another-nli$/) });
    expect(notices).toContainEqual(expect.stringMatching(/holds scores of .*scripted-nli.*another-nli/));

    const rewards = [];
    const reworded = { ...ROWS[0], prediction: "Mara suddenly slaps Theo." };
    for (const options of [{}, other])
      rewards.push((await run([reworded], { out: "plain", ...options })).scores.reward.mean);
    expect(rewards[1]).toBeLessThan(rewards[0]);

    const { scores } = await rescore({ out: "graphs" });
    expect(Object.keys(scores)).toEqual(
      expect.arrayContaining(["graph_reward", "precision", "recall", "caption_words"]),
    );
    expect(samples("graphs")[0].alignment.candidate_claims).toMatchObject([{ text: "Mara slaps Theo." }]);
  });

  test("are left out of a comparison, which is refused if no other score remains", async () => {
    const { space, run, rescore } = await questions();
    const compare = (a, b) => compareRuns({ a: space.path(a), b: space.path(b) });
    // The first release's reports name no scorer.
    const forgetScorer = (out) => {
      const { scorers, ...report } = JSON.parse(readFileSync(space.path(out, "report.json"), "utf8"));
      writeFileSync(space.path(out, "report.json"), JSON.stringify(report));
    };
    for (const out of ["old", "new"]) await rescore({ out });
    expect((await compare("old", "new")).scores).toHaveProperty("graph_reward");
    forgetScorer("old");
    const { scores, warnings } = await compare("old", "new");
    expect(["mc_at_1", "oe_at_1", "graph_reward", "recall"].filter((name) => name in scores)).toEqual(["mc_at_1"]);
    expect(warnings).toEqual([expect.stringMatching(/Not compared: OE@1, Graph reward.*an earlier scorer/)]);

    await run(ROWS, { out: "robust" });
    await run(ROWS, { out: "saga", profile: "saga" });
    await expect(compare("robust", "saga")).rejects.toMatchObject({ code: "other_settings" });
  });
});

test("drama score quotes both texts as written, calls no --model, and has snake_case keys throughout", async () => {
  const { server, flags } = await setUp();
  const sides = [
    "Mara slaps Theo. Omar opens the door. Iris hides the ring.",
    "Mara slaps Theo. Omar never opens the door.",
  ];
  const args = ["drama", "score", ...sides, ...flags, "--model", "m", "--base-url", server.url];
  const { stdout, stderr } = await cli(args);
  expect(stdout).toMatch(
    /^Reward .*Recall .*Matched:\n.* \/ 1 {2}Mara slaps Theo.*Contradicted:\n.*Omar opens.*by .*never.*Missing:\n.*Iris hides.*Classifier: scripted-nli/s,
  );
  expect(stderr).toMatch(/^--model is not called.*\n$/);
  const json = (await cli([...args, "--json"])).stdout;
  expect(json).not.toMatch(/"\w*[A-Z]\w*":/);
  const report = JSON.parse(json);
  expect(report).toMatchObject({
    extractor: null,
    reference_graph: null,
    matched: [{ reference: "Mara slaps Theo." }],
  });
  for (const [at, claims] of [report.reference_claims, report.candidate_claims].entries())
    expect(claims.map(({ text }) => text).join(" ")).toBe(sides[at]);
});
