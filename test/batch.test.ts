import { readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { estimateMementos, evaluateMementos, extractGraphs } from "../dist/index.js";
import { BATCH_LIMITS } from "../dist/jobs/batch/request-file.js";
import { startBatches } from "./support/scripted-batches.js";
import {
  cli,
  dramaModel,
  evaluatedModel,
  model,
  readPublishedFiles,
  start,
  traces,
  workspace,
} from "./support/workspace.js";

const PRICE = { price: ["1,2"] };
const ONE_CALL = { scorer: "builtin", judge: "none" };
const until = (isSo) => vi.waitUntil(isSo, { timeout: 60_000, interval: 20 });
const sizes = ({ batches }) => batches.map(({ lines }) => lines.length);
const isAbout = (request, town) => request.prompt.includes(`town ${town}.`);

async function batches(chat, options) {
  const api = await startBatches(chat.url, options);
  onTestFinished(api.close);
  return api;
}

async function setUp({ script, ...options } = {}) {
  const chat = await model({ script });
  return { ...workspace(), chat, api: await batches(chat, options) };
}

describe("--batch", () => {
  it("gives the rows and calls of an online run, at half the price", async () => {
    const { build, chat, api, path } = await setUp();
    const online = await build(traces(6), { ...chat.options, ...PRICE });
    const rounds = new Set();
    const onProgress = ({ batch }) => batch && rounds.add(batch.round);
    const batched = await build(traces(6), { ...api.options, ...PRICE, onProgress });
    expect(batched.rows).toEqual(online.rows);
    expect(batched.report.usage.calls).toBe(online.report.usage.calls);
    expect(batched.report.usage.cost_usd).toBeCloseTo(online.report.usage.cost_usd / 2, 5);
    expect([api.direct, sizes(api)[0]]).toEqual([0, 6]);
    expect(rounds.size).toBeGreaterThan(0);
    expect(api.batches.map(({ input_file_id }) => api.files.get(input_file_id))).toEqual(
      api.batches.map(() => undefined),
    );

    const submitted = api.batches.length;
    await build(traces(6), { ...api.options, ...PRICE, out: batched.out });
    expect(api.batches).toHaveLength(submitted);
    const estimate = async (batch) =>
      (await estimateMementos({ input: path("input.jsonl"), model: "scripted", ...PRICE, batch })).usage.cost_usd;
    expect(await estimate(true)).toBeCloseTo((await estimate(false)) / 2, 5);
  });

  it("retries a cut-off or malformed reply and a server error as it does online", async () => {
    const run = async (isBatch) => {
      const seen = new Set();
      const faults = [
        { text: "So x equals", finish: "length" },
        { text: "Sure!" },
        { status: 500, error: { message: "oops" } },
      ];
      const script = (request) => {
        const town = faults.findIndex((_, at) => isAbout(request, at));
        return !seen.has(town) && seen.add(town) ? faults[town] : undefined;
      };
      const { build, chat, api } = await setUp({ script });
      const { rows, report } = await build(traces(4), { ...(isBatch ? api : chat).options, ...ONE_CALL });
      return { rows, usage: report.usage, prompts: chat.requests.map(({ prompt }) => prompt).sort() };
    };
    const [batched, online] = await Promise.all([run(true), run(false)]);
    expect(batched).toEqual(online);
    expect(batched.usage).toMatchObject({ calls: 6, unusable_replies: 2 });
  });

  it("fails a row whose every reply is cut off, and tries it afresh on the next run", async () => {
    const script = (request) =>
      isAbout(request, 1)
        ? { text: "So x equals", finish: "length", usage: { completion_tokens: request.body.max_tokens } }
        : undefined;
    const { build, chat, api } = await setUp({ script });
    const options = { ...api.options, ...ONE_CALL, retries: 1, out: "out" };
    const first = await build(traces(3), options);
    expect(first.failures).toMatchObject([{ id: "t1", cause: "reply_cut_off" }]);
    chat.script = () => undefined;
    expect((await build(traces(3), options)).rows).toHaveLength(3);
    expect(sizes(api)).toEqual([3, 1, 1]);
  });

  it("keeps the finished rows of an expired batch, and sends only the rest again", async () => {
    const fate = ({ id }) => id === "batch_1" && { status: "expired", runs: (_, index) => index !== 1 };
    const { build, api } = await setUp({ fate });
    const { rows, report } = await build(traces(3), { ...api.options, ...ONE_CALL });
    expect(rows.map(({ id }) => id)).toEqual(["t0", "t1", "t2"]);
    expect(api.batches[1].lines).toEqual([api.batches[0].lines[1]]);
    expect(report.usage.calls).toBe(3);
  });

  it("reports each failure of a completed batch that has only errors", async () => {
    const { write, path, api } = await setUp({ script: () => ({ status: 400, error: { message: "No such thing." } }) });
    const input = write("in.jsonl", traces(2));
    const { code, stdout } = await cli(["memento", "build", input, "--out", path("out"), "--json", ...api.flags]);
    expect(api.batches).toMatchObject([{ status: "completed", output_file_id: null }]);
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      rows: { written: 0, failed: 2 },
      failure_examples: [{ cause: "request_rejected", message: expect.stringContaining("No such thing.") }],
    });
  });

  it.each([
    ["the batch is created but its answer is lost", (route) => (route === "POST /batches" ? "hang" : undefined)],
    ["the batch is running", (route) => (route.startsWith("GET /batches/") ? "hang" : undefined)],
  ])("submits nothing twice when killed while %s", async (_, intercept) => {
    const { write, path, build, chat, api } = await setUp({ intercept });
    const input = write("in.jsonl", traces(4));
    const flags = ["--scorer", "builtin", "--judge", "none", "--format", "jsonl", ...api.flags];
    const killed = start(["memento", "build", input, "--out", path("out"), ...flags]);
    let polls = 0;
    api.intercept = (route) => intercept(route) && ++polls && "hang";
    await until(() => polls > 0 && api.batches.length > 0);
    killed.child.kill("SIGKILL");
    await killed.done;
    api.intercept = undefined;
    // Someone else's, which is listed first.
    api.batches.push({ id: "batch_other", input_file_id: "theirs", created_at: Date.now() / 1000, lines: [] });
    const { report } = await build(input, { ...api.options, ...ONE_CALL, out: "out" });
    expect(sizes(api)).toEqual([4, 0]);
    expect([report.rows.written, report.usage.calls, chat.requests.length]).toEqual([4, 4, 4]);
  });

  it("gets through lost answers and server errors on every route", async () => {
    const seen = new Map();
    const intercept = (route) => {
      seen.set(route, (seen.get(route) ?? 0) + 1);
      return [route === "POST /batches" ? "drop" : 500, 429][seen.get(route) - 1];
    };
    const { build, api } = await setUp({ intercept });
    expect((await build(traces(2), { ...api.options, ...ONE_CALL })).rows).toHaveLength(2);
    expect(sizes(api)).toEqual([2]);
  });

  it("splits by model, requests and bytes", async () => {
    const usual = { ...BATCH_LIMITS };
    expect(usual).toEqual({ requests: 50_000, bytes: 200e6 });
    onTestFinished(() => Object.assign(BATCH_LIMITS, usual));
    const { build, api } = await setUp();
    BATCH_LIMITS.requests = 3;
    await build(traces(7), { ...api.options, ...ONE_CALL });
    expect(sizes(api)).toEqual([3, 3, 1]);

    const bytes = api.batches.splice(0)[0].bytes - 100;
    Object.assign(BATCH_LIMITS, { requests: 100, bytes });
    await build(traces(5), { ...api.options, ...ONE_CALL });
    expect(sizes(api)).toEqual([2, 2, 1]);

    Object.assign(BATCH_LIMITS, usual);
    const { rows } = await build(traces(2), { ...api.options, judgeModel: "other", scorer: "builtin", maxRewrites: 1 });
    expect(rows).toHaveLength(2);
    expect(api.batches.filter(({ status }) => status !== "completed")).toEqual([]);
  });

  it("learns how many tokens the account may queue", async () => {
    const { build, api } = await setUp({ tokenLimit: 16_000 });
    const { rows, report } = await build(traces(12), { ...api.options, ...ONE_CALL });
    expect([rows.length, report.usage.calls]).toEqual([12, 12]);
    expect(api.batches.filter(({ status }) => status === "failed")).toHaveLength(1);
  });

  it("stops on a cancelled batch, and finishes online without asking again for what it gave", async () => {
    const { build, chat, api } = await setUp({ fate: () => ({ status: "cancelled", runs: (_, index) => index < 2 }) });
    const options = { ...api.options, ...ONE_CALL, out: "out" };
    await expect(build(traces(5), options)).rejects.toMatchObject({ code: "batch_cancelled" });
    const { rows } = await build(traces(5), { ...options, batch: false });
    expect([rows.length, api.direct, chat.requests.length]).toEqual([5, 3, 5]);
  });

  it("says that batches go on after Ctrl-C, and collects them even without the flag", async () => {
    const { build, api, path } = await setUp();
    const [stop, notices] = [new AbortController(), []];
    api.isHeld = true;
    const options = { ...api.options, ...ONE_CALL, out: "out" };
    const onNotice = (message) => notices.push(message) && stop.abort();
    await expect(build(traces(3), { ...options, signal: stop.signal, onNotice })).rejects.toThrow();
    expect(notices.join()).toContain("The provider goes on with 1 batch.");
    expect((await cli(["status", path("out")])).stdout).toContain("The provider goes on with its batches");
    api.isHeld = false;
    expect((await build(traces(3), { ...options, batch: false })).rows).toHaveLength(3);
    expect([sizes(api), api.direct]).toEqual([[3], 0]);
  });

  it.each([[{ limit: 2 }], [{ maxOutputTokens: 900 }]])("loses no paid reply to a run with %j", async (other) => {
    const { build, chat, api } = await setUp();
    const stop = new AbortController();
    const options = { ...api.options, ...ONE_CALL, out: "out" };
    await expect(build(traces(5), { ...options, signal: stop.signal, onNotice: () => stop.abort() })).rejects.toThrow();
    await build(traces(5), { ...options, ...other });
    expect((await build(traces(5), options)).rows).toHaveLength(5);
    expect(chat.requests).toHaveLength(5);
  });

  it("does not pay again for replies that it cannot download", async () => {
    const { build, chat, api } = await setUp({ intercept: (route) => (route.endsWith("/content") ? 404 : undefined) });
    const options = { ...api.options, ...ONE_CALL, out: "out" };
    await expect(build(traces(2), options)).rejects.toMatchObject({ code: "batch_lost" });
    api.intercept = undefined;
    expect((await build(traces(2), options)).rows).toHaveLength(2);
    expect(chat.requests).toHaveLength(2);
  });

  it("runs online after a batch was refused", async () => {
    const { build, api } = await setUp({ intercept: (route) => (route === "POST /batches" ? 403 : undefined) });
    const options = { ...api.options, ...ONE_CALL, out: "out" };
    await expect(build(traces(2), options)).rejects.toMatchObject({ code: "batch_failed" });
    expect((await build(traces(2), { ...options, batch: false })).rows).toHaveLength(2);
  });

  it("reads a reply that holds Unicode's line separator", async () => {
    const { build, api } = await setUp({ script: (_, text) => ({ text: `\u2028${text}` }) });
    expect((await build(traces(2), { ...api.options, ...ONE_CALL })).rows).toHaveLength(2);
    expect(sizes(api)).toEqual([2]);
  });

  it("spends a cost limit on whole rows, and goes on under a higher one", async () => {
    const { build, api } = await setUp();
    const options = {
      ...api.options,
      ...PRICE,
      scorer: "builtin",
      maxRewrites: 0,
      rejectBelow: 0,
      maxOutputTokens: 700,
      out: "out",
    };
    const { report } = await build(traces(20), { ...options, maxCost: 0.025 });
    expect(report.status).toBe("cost_limit");
    expect(report.usage.cost_usd).toBeLessThanOrEqual(0.025);
    expect(report.rows.written).toBeGreaterThan(3);
    expect(report.usage.calls).toBeLessThanOrEqual(2 * report.rows.written + 3);
    const rest = await build(traces(20), { ...options, maxCost: 1 });
    expect([rest.rows.length, rest.report.usage.calls]).toEqual([20, 40]);
  });

  it("counts batches that were sent with no limit, and retries failed rows after a cost stop", async () => {
    let isBroken = true;
    const script = (request) => isBroken && isAbout(request, 0) && { status: 400, error: { message: "no" } };
    const { build, api } = await setUp({ script });
    const [stop, options] = [
      new AbortController(),
      { ...api.options, ...ONE_CALL, ...PRICE, maxOutputTokens: 700, out: "out" },
    ];
    api.isHeld = true;
    await expect(
      build(traces(20), { ...options, limit: 10, signal: stop.signal, onNotice: () => stop.abort() }),
    ).rejects.toThrow();
    setTimeout(() => Object.assign(api, { isHeld: false }), 1000);
    const [failing, ...others] = traces(20);
    const { report } = await build([failing, ...others.reverse()], { ...options, maxCost: 0.013 });
    expect([report.status, report.rows.failed, report.usage.cost_usd <= 0.013]).toEqual(["cost_limit", 1, true]);
    isBroken = false;
    expect((await build(traces(20), { ...options, maxCost: 1 })).rows).toHaveLength(20);
  });

  it.each([
    ["batch_failed", /bad line/, { fate: () => ({ status: "failed", errors: { data: [{ message: "bad line" }] } }) }],
    ["batch_failed", /6 rounds in a row/, { fate: () => ({ status: "expired", runs: () => false }) }],
    ["no_batch_api", /Leave out --batch/, { intercept: () => 404 }],
    ["bad_key", /OPENAI_API_KEY/, { intercept: () => 401 }],
    ["batch_lost", /--overwrite/, { intercept: (route) => (route.startsWith("GET") ? 404 : undefined) }],
    ["unknown_model", /scripted/, { script: () => ({ status: 404, error: { code: "model_not_found", message: "" } }) }],
  ])("stops with %s, saying %s", async (code, message, options) => {
    const { build, api } = await setUp(options);
    await expect(build(traces(1), api.options)).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });

  it("refuses a pipe, a queue and a job with no model", async () => {
    const { build, api } = await setUp();
    await expect(build("-", api.options)).rejects.toThrow(/cannot be a pipe/);
    await expect(build(traces(1), { ...api.options, queue: api.url })).rejects.toThrow(/cannot go with --queue/);
    await expect(build(traces(1), { batch: true })).rejects.toThrow(/needs a --model/);
  });

  it("extracts graphs and samples an evaluation as online", async () => {
    const { write, path } = workspace();
    const extractor = await dramaModel();
    const captions = write(
      "captions.jsonl",
      ["Mara slaps Theo.", "Theo fires Mara.", "Mara slaps Theo."].map((caption, id) => ({ id, caption })),
    );
    const api = await batches(extractor);
    await extractGraphs({ input: captions, out: path("batched.json"), ...api.options });
    await extractGraphs({ input: captions, out: path("online.json"), model: "scripted", baseUrl: extractor.url });
    expect(readFileSync(path("batched.json"), "utf8")).toBe(readFileSync(path("online.json"), "utf8"));
    expect(sizes(api)).toEqual([2]);

    const subject = await evaluatedModel((_, { seed }) => ({
      text: `\\boxed{${seed % 2}}`,
      finish: seed % 3 ? "stop" : "length",
    }));
    const sampled = { input: write("sums.jsonl", [{ problem: "0 + 1?", answer: "1" }]), samples: 8, seed: 1 };
    await evaluateMementos({ ...sampled, ...(await batches(subject)).options, out: path("a") });
    await evaluateMementos({ ...sampled, ...subject.options, out: path("b") });
    expect(readPublishedFiles(path("a"))["samples.jsonl"]).toBe(readPublishedFiles(path("b"))["samples.jsonl"]);
  });
});
