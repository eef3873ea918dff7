import { cpSync, readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { evaluateDrama, evaluateMementos, readStatus } from "../dist/index.js";
import { optionsOf } from "./stored/v1-options.js";
import { annotation } from "./support/annotations.js";
import { queue } from "./support/queue.js";
import { rollout, startDramaModel } from "./support/scripted-drama.js";
import { readJsonl } from "./support/shared-data.js";
import { evaluatedModel, model, traces, workspace } from "./support/workspace.js";

const OTHER_SERVER = { code: "other_server", message: expect.stringMatching(/--overwrite.*--same-model/) };
const wrong = () => "It is \\boxed{0}.";
const right = () => "It is \\boxed{7}.";
const score = ({ scores }) => scores.pass_at_1.mean;

function evaluation() {
  const { write, path } = workspace();
  const input = write(
    "in.jsonl",
    [3, 4, 5].map((n) => ({ problem: `Add ${n} and ${7 - n}.`, answer: "7" })),
  );
  const run = (server, more) => evaluateMementos({ input, out: path("out"), threads: 1, ...server.options, ...more });
  return Object.assign(run, { path, write });
}

describe("an evaluation", () => {
  it("refuses a server at another address, until it is told to draw afresh", async () => {
    const [run, a, b] = [evaluation(), await evaluatedModel(wrong), await evaluatedModel(right)];
    expect(score(await run(a))).toBe(0);
    await expect(run(b)).rejects.toMatchObject(OTHER_SERVER);
    await expect(run(b, { samples: 2 })).rejects.toMatchObject(OTHER_SERVER);
    const report = await run(b, { overwrite: true });
    expect([score(report), b.count]).toEqual([1, 3]);
    expect(report.answered_by).toMatchObject([{ server: 1, model: "scripted", address: b.url, rows: 3 }]);
    expect([score(await run(b, { samples: 2 })), b.count]).toEqual([1, 6]);
    await expect(run(a, { samples: 2 })).rejects.toMatchObject(OTHER_SERVER);
  });

  it("goes on at a new address on the user's word, and says who gave each sample", async () => {
    const [run, a, b] = [evaluation(), await evaluatedModel(right), await evaluatedModel(right)];
    await run(a);
    const report = await run(b, { samples: 2, sameModel: true });
    expect(report.answered_by.map(({ address, rows }) => [address, rows])).toEqual([
      [a.url, 3],
      [b.url, 3],
    ]);
    const samples = readJsonl(run.path("out/samples.jsonl"));
    expect(samples.map(({ answered_by }) => answered_by)).toEqual([[1], [2], [1], [2], [1], [2]]);
    expect([(await run(b, { samples: 2 })).status, b.count]).toEqual(["finished", 3]);
    expect((await readStatus(run.path("out"))).servers.map(({ address }) => address).sort()).toEqual(
      [a.url, b.url].sort(),
    );
  });

  it.each([
    ["vLLM's root", (name) => ({ card: { owned_by: "vllm", root: `/runs/${name}/model` } })],
    ["llama-server's file", (name) => ({ card: { owned_by: "llamacpp" }, routes: { "/props": { model_path: name } } })],
    [
      "SGLang's version",
      (name) => ({ card: { owned_by: "sglang" }, routes: { "/get_model_info": { weight_version: name } } }),
    ],
    [
      "Ollama's digest",
      (digest) => ({
        card: { owned_by: "library" },
        routes: { "/api/tags": { models: [{ name: "scripted", digest }] } },
      }),
    ],
  ])("refuses other weights at one address, by %s", async (_, serving) => {
    const [run, server] = [evaluation(), await evaluatedModel(wrong)];
    await run(Object.assign(server, serving("step-100")));
    server.card.created = 1;
    await run(server);
    Object.assign(server, serving("step-200"), { script: right });
    await expect(run(server)).rejects.toThrow(/step-100.*step-200/);
    expect(score(await run(server, { overwrite: true, k: [1] }))).toBe(1);
  });

  it("stops when the server restarts with other weights, and keeps none of their replies", async () => {
    const run = evaluation();
    const server = await evaluatedModel(
      () => {
        if (server.count !== 2) return server.count === 1 ? right() : wrong();
        server.card = { root: "second" };
        return { status: 502 };
      },
      { card: { root: "first" } },
    );
    await expect(run(server, { workers: 1 })).rejects.toMatchObject(OTHER_SERVER);
    Object.assign(server, { card: { root: "first" }, script: right });
    expect(score(await run(server))).toBe(1);
  });

  it("draws afresh from a server that says nothing, if --overwrite can mean nothing else", async () => {
    const [run, server] = [evaluation(), await evaluatedModel(wrong)];
    await run(server);
    await run(server, { overwrite: true, limit: 2 });
    run.write("in.jsonl", readFileSync(run.path("in.jsonl"), "utf8").replaceAll('"7"', '"7.0"'));
    await run(server, { overwrite: true, limit: 2 });
    expect(server.count).toBe(3);
    server.script = right;
    expect(score(await run(server, { overwrite: true, limit: 2 }))).toBe(1);
  });

  it("draws afresh when --overwrite comes with more samples, but not with another k", async () => {
    const [run, server] = [evaluation(), await evaluatedModel(wrong)];
    await run(server);
    server.script = right;
    expect(score(await run(server, { overwrite: true, k: [1] }))).toBe(0);
    expect(score(await run(server, { overwrite: true, samples: 2 }))).toBe(1);
  });

  it("can be drawn afresh from a server that names its weights only in its replies", async () => {
    const naming = (model, content) => () => ({
      body: { model, choices: [{ finish_reason: "stop", message: { content } }] },
    });
    const [run, server] = [evaluation(), await startDramaModel({ script: () => reply() })];
    onTestFinished(server.close);
    server.options = { model: "scripted", baseUrl: server.url };
    let reply = naming("step-100", wrong());
    await run(server);
    reply = naming("step-200", right());
    await expect(run(server, { samples: 2 })).rejects.toThrow(/step-100.*step-200/);
    expect(score(await run(server, { samples: 2, overwrite: true }))).toBe(1);
  });

  it.each([
    ["after a refusal", { samples: 3 }, 9],
    ["with other sampling", { samples: 3, temperature: 0.1 }, 9],
  ])("of the first release is drawn afresh by --overwrite %s", async (_, changed, calls) => {
    const { root, path } = workspace();
    cpSync("test/stored/v1", root, { recursive: true });
    const server = await evaluatedModel(right);
    const options = { ...optionsOf(path)["memento-eval"], ...server.options, ...changed };
    await expect(evaluateMementos(options)).rejects.toThrow(/--overwrite/);
    await evaluateMementos({ ...options, overwrite: true });
    expect(server.count).toBe(calls);
  });

  it("lets a server that gave nothing be replaced", async () => {
    const [run, broken] = [evaluation(), await evaluatedModel(() => ({ status: 400 }))];
    await run(broken);
    expect(score(await run(await evaluatedModel(right)))).toBe(1);
  });

  it("holds its judge to the same rule, and keeps the generations", async () => {
    const { write, path } = workspace();
    const open = { stage: "test", q_type: "OE", candidates: null, answer: "He lied" };
    const server = await evaluatedModel(() => rollout("Mara slaps Theo.", "Because of a lie"));
    const judgeOf = (mark) => evaluatedModel(() => `<answer>${mark}</answer>`);
    const [harsh, kind] = [await judgeOf("0.0"), await judgeOf("1.0")];
    const input = write("test.jsonl", [annotation(0, open)]);
    const options = { input, out: path("out"), ...server.options, blind: true, samples: 1, judgeModel: "judge" };
    expect((await evaluateDrama({ ...options, judgeUrl: harsh.url })).scores.oe_at_1.mean).toBe(0);
    await expect(evaluateDrama({ ...options, judgeUrl: kind.url })).rejects.toMatchObject(OTHER_SERVER);
    const { scores } = await evaluateDrama({ ...options, judgeUrl: kind.url, overwrite: true, k: [1] });
    expect([scores.oe_at_1.mean, server.count]).toEqual([1, 1]);
  });

  it("of the first release takes no new samples from a server that nobody vouches for", async () => {
    const { root, path } = workspace();
    cpSync("test/stored/v1", root, { recursive: true });
    const server = await evaluatedModel(right);
    const options = { ...optionsOf(path)["memento-eval"], ...server.options, samples: 3 };
    await expect(evaluateMementos(options)).rejects.toMatchObject(OTHER_SERVER);
    expect(server.count).toBe(0);
    expect([(await evaluateMementos({ ...options, sameModel: true })).rows.written, server.count]).toEqual([9, 3]);
  });

  it("refuses a worker whose server has other weights", { tags: "queue" }, async () => {
    const [run, redis] = [evaluation(), await queue()];
    const serving = (root) => evaluatedModel(right, { card: { root } });
    const [first, copy, other] = [await serving("one"), await serving("one"), await serving("two")];
    const through = async ({ url }, samples) => {
      const worker = redis.worker({ baseUrl: url });
      return run(first, { ...redis.options, samples }).finally(worker.leave);
    };
    await through(first, 1);
    expect((await through(copy, 2)).answered_by).toMatchObject([{ address: first.url }, { address: copy.url }]);
    await expect(through(other, 3)).rejects.toMatchObject(OTHER_SERVER);
    expect(other.count).toBe(0);
  });
});

describe("a build", () => {
  it("resumes on a moved server, and says who made which rows", async () => {
    const { build } = workspace();
    const [a, b] = [await model({ card: { root: "org/small" } }), await model({ card: { root: "org/large" } })];
    await build(traces(3), { ...a.options, out: "o", limit: 2 });
    const { rows, report } = await build(traces(3), { ...b.options, out: "o" });
    expect(rows.map(({ answered_by }) => answered_by)).toEqual([[1], [1], [2]]);
    expect(report.answered_by).toMatchObject([
      { server: 1, address: a.url, weights: { root: "org/small" }, rows: 2 },
      { server: 2, address: b.url, weights: { root: "org/large" }, rows: 1 },
    ]);
    const again = await build(traces(3), { ...b.options, out: "o", overwrite: true });
    expect(again.report.answered_by).toMatchObject([{ address: b.url, rows: 3 }]);
  });

  it("keeps its replies when other settings are tried on a moved server", async () => {
    const { build } = workspace();
    const [a, b] = [await model(), await model()];
    await build(traces(2), { ...a.options, out: "o" });
    const { report } = await build(traces(2), { ...b.options, out: "o", overwrite: true, limit: 1 });
    expect([b.requests.length, report.answered_by[0].address]).toEqual([0, a.url]);
  });
});
