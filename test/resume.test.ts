import { existsSync, truncateSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { checkMementos, readStatus } from "../dist/index.js";
import { Database } from "../dist/jobs/state/sqlite.js";
import { statePath } from "../dist/jobs/state/state-folder.js";
import { hashOf } from "../dist/support/hash.js";
import { cli, model, readBuilt, readPublishedFiles, start, traces, workspace } from "./support/workspace.js";

const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 2 });

it.each([
  ["cut short", (file) => truncateSync(file, 9000)],
  ["overwritten", (file) => writeFileSync(file, "x".repeat(9000))],
])("names a run state that was %s", async (_, damage) => {
  const { build, path, write } = workspace();
  const out = path("out");
  await cli(["memento", "build", write("in.jsonl", traces(2)), "--out", out]);
  damage(statePath(out, "state.db"));
  const refusal = { code: "damaged_state", message: expect.stringContaining("state.db is damaged") };
  await expect(build(traces(2), { out: "out" })).rejects.toMatchObject(refusal);
  await expect(readStatus(out)).rejects.toMatchObject(refusal);
});

it("leaves no folder behind for an input that it refuses", async () => {
  const { build, write, path } = workspace();
  await expect(build(write("empty.jsonl", ""), { out: "out" })).rejects.toThrow(/no rows/);
  expect(existsSync(path("out"))).toBe(false);
});

describe("a run that is stopped", () => {
  it("equals an unbroken one after twenty kills, and never asks again for a stored reply", {
    tags: "stress",
    timeout: 300_000,
  }, async () => {
    const { write, path } = workspace();
    const server = await model({ latencyMs: 15 });
    const args = (out) => [
      "memento",
      "build",
      path("in.jsonl"),
      "--out",
      path(out),
      ...server.flags,
      "--workers",
      "4",
      "--price",
      "1,2",
    ];
    write("in.jsonl", traces(80, 5));
    expect((await cli(args("unbroken"))).code).toBe(0);

    // The sample number is not in a request, so a stored key is looked for under each.
    const keysOf = ({ body }) => [0, 1].map((sample) => hashOf([body.model, body.messages, {}, sample]));
    const stored = new Set();
    const expectOnlyNewRequests = () =>
      expect(server.requests.filter((request) => keysOf(request).some((key) => stored.has(key)))).toEqual([]);
    const moments = fc.sample(fc.noBias(fc.tuple(fc.nat(14), fc.nat(25))), 20);
    for (const [requests, delayMs] of moments) {
      server.requests = [];
      const { child, done } = start(args("killed"));
      await until(() => server.requests.length > requests);
      await sleep(delayMs);
      child.kill("SIGKILL");
      expect((await done).code).toBeNull();
      expectOnlyNewRequests();
      const db = new Database(statePath(path("killed"), "state.db"), 1000);
      for (const { key } of db.all("SELECT key FROM replies")) stored.add(key);
      db.close();
    }
    expect(server.requests.flatMap(keysOf).length).toBeGreaterThan(0);
    expect((await readStatus(path("killed"))).status).toBe("killed");

    const sent = server.requests;
    server.requests = [];
    expect((await cli(args("killed"))).code).toBe(0);
    expectOnlyNewRequests();
    const [killed, unbroken] = ["killed", "unbroken"].map((out) => {
      const { "report.json": json, ...files } = readPublishedFiles(path(out));
      const { usage, ...report } = JSON.parse(json);
      return { files, report, usage };
    });
    expect([killed.files, killed.report]).toEqual([unbroken.files, unbroken.report]);
    // Probes depend on what one process has seen.
    const answered = ({ by_stage }) =>
      by_stage.filter(({ stage }) => stage !== "probe").map(({ completion_tokens }) => completion_tokens);
    expect(answered(killed.usage)).toEqual(answered(unbroken.usage));
    const db = new Database(statePath(path("killed"), "state.db"), 1000);
    expect(db.all("SELECT key FROM replies").some(({ key }) => keysOf(sent[0]).includes(key))).toBe(true);
    expect(stored.size).toBeGreaterThan(50);
  });

  it("by Ctrl-C keeps the replies on their way, writes its rows, and resumes", async () => {
    const { write, path, build } = workspace();
    const server = await model({ latencyMs: 30 });
    const args = [
      "memento",
      "build",
      write("in.jsonl", traces(30, 4)),
      "--out",
      path("o"),
      "--format",
      "jsonl",
      ...server.flags,
      "--workers",
      "3",
    ];
    const { child, done } = start(args);
    await until(() => server.requests.length > 40);
    child.kill("SIGINT");
    expect(await done).toMatchObject({ code: 130, stderr: expect.stringContaining("Run the same command") });
    const { status, usage, rows } = await readStatus(path("o"));
    expect([status, usage.calls]).toEqual(["interrupted", server.requests.length]);
    expect(readBuilt(path("o")).rows).toHaveLength(rows.written);
    expect(rows).toMatchObject({ failed: 0, read: rows.written });
    expect(rows.written).toBeGreaterThan(0);

    expect((await cli(args)).code).toBe(0);
    expect(new Set(server.requests.map(({ prompt }) => prompt)).size).toBe(server.requests.length);
    expect(readBuilt(path("o")).rows).toEqual((await build(path("in.jsonl"), server.options)).rows);
  });

  it("by a signal rejects with its reason, after reporting progress", async () => {
    const { build } = workspace();
    const server = await model({ latencyMs: 50 });
    const controller = new AbortController();
    const seen = [];
    const onProgress = (progress) => seen.push(progress) && progress.done > 0 && controller.abort("enough");
    await expect(
      build(traces(200, 2), { ...server.options, workers: 2, price: ["1,1"], signal: controller.signal, onProgress }),
    ).rejects.toBe("enough");
    for (const key of ["done", "total", "rows_per_second", "seconds_left", "cost_usd"])
      expect(seen.at(-1)[key]).toBeGreaterThan(0);
  });

  it("by --max-cost stays under it, finishes rows, and goes on under a higher one", async () => {
    const { build } = workspace();
    const server = await model();
    const options = { ...server.options, price: ["10,1"], out: "o" };
    const { report, out } = await build(traces(30), { ...options, maxCost: 1 });
    expect(report).toMatchObject({ status: "cost_limit", rows: { failed: 0 } });
    expect(report.usage.cost_usd).toBeGreaterThan(0.9);
    expect(report.usage.cost_usd).toBeLessThanOrEqual(1);
    expect(server.requests.filter(({ stage }) => stage === "score").length - report.rows.written).toBeLessThanOrEqual(
      1,
    );

    const notices = [];
    await checkMementos({ input: out, onNotice: (notice) => notices.push(notice) });
    expect(notices).toEqual([expect.stringContaining("stopped early")]);

    const asked = server.requests.length;
    expect((await build(traces(30), { ...options, maxCost: 1 })).report.rows).toEqual(report.rows);
    expect(server.requests).toHaveLength(asked);
    expect((await build(traces(30), { ...options, maxCost: 50 })).report).toMatchObject({
      status: "finished",
      rows: { written: 30 },
    });
  });

  it("by --max-cost counts what was spent before a price was known", async () => {
    const { build } = workspace();
    const server = await model();
    await build(traces(30), { ...server.options, out: "o", limit: 1 });
    for (let run = 0; run < 2; run++)
      await build(traces(30), { ...server.options, out: "o", price: ["10,0"], maxCost: 0.3 });
    const spent = server.requests.reduce((total, { promptTokens }) => total + promptTokens / 1e5, 0);
    expect(spent).toBeGreaterThan(0.25);
    expect(spent).toBeLessThanOrEqual(0.3);
  });

  it("by a signal during start-up sends nothing", async () => {
    const server = await model();
    const controller = new AbortController();
    // The options are read at once, and the abort falls while the job is being set up.
    const signal = Object.assign(controller.signal, { throwIfAborted: () => controller.abort("early") });
    await expect(workspace().build(traces(3), { ...server.options, signal })).rejects.toBe("early");
    expect(server.requests).toEqual([]);
  });

  it("needs a price for --max-cost", async () => {
    await expect(workspace().build(traces(1), { ...(await model()).options, maxCost: 1 })).rejects.toThrow("--price");
  });
});

describe("a running folder", () => {
  it("refuses a second process, and shows as running", async () => {
    const { write, path } = workspace();
    const server = await model({ script: () => ({ hang: true }) });
    const args = ["memento", "build", write("in.jsonl", traces(2)), "--out", path("o"), ...server.flags];
    const { child, done } = start(args);
    await until(() => server.requests.length === 2);
    const [second, status] = [await cli(args), await cli(["status", path("o"), "--json"])];
    child.kill("SIGKILL");
    await done;
    expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining("Another recapkit process") });
    expect(JSON.parse(status.stdout)).toMatchObject({ status: "running", progress: { done: 0, total: 2 } });
    expect(server.requests).toHaveLength(2);
  });
});

describe("stored replies", () => {
  it("serve identical traces, and a rebuild with another judge", async () => {
    const { build } = workspace();
    const server = await model({ passRates: [1, 1, 1] });
    const twins = [...traces(1), ...traces(1)];
    expect((await build(twins, { ...server.options, out: "o" })).rows).toHaveLength(2);
    await build(twins, { ...server.options, out: "o", judgeModel: "other", overwrite: true });
    expect(server.requests.map(({ stage, body }) => `${stage} ${body.model}`)).toEqual([
      "score scripted",
      "compress scripted",
      "judge scripted",
      "judge other",
    ]);
  });
});

describe("concurrency", () => {
  it("reaches --workers and no more", async () => {
    const server = await model({ script: () => until(() => server.peakInFlight >= 5).then(() => undefined) });
    await workspace().build(traces(20, 2), { ...server.options, workers: 5 });
    expect(server.peakInFlight).toBe(5);
  });

  it("settles near what the server takes, with no row lost", async () => {
    const tooMany = { status: 429, error: { message: "Slow down." }, headers: { "retry-after-ms": "5" } };
    const server = await model({ latencyMs: 20, script: () => (server.inFlight > 4 ? tooMany : undefined) });
    const { report } = await workspace().build(traces(60, 4), { ...server.options, workers: 32 });
    expect(report.rows).toMatchObject({ written: 60, failed: 0 });
    expect(server.requests.filter(({ status }) => status === 429).length).toBeLessThan(report.usage.calls / 2);
  });
});
