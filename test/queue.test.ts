import { appendFileSync, cpSync, readFileSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { readStatus } from "../dist/index.js";
import { queue, until } from "./support/queue.js";
import { cli, model, readPublishedFiles, start, trace, traces, workspace } from "./support/workspace.js";

const ONE_CALL = { scorer: "builtin", judge: "none" };

/** Holds every reply back until it is opened. */
function sluice() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, script: () => opened };
}

describe("workers", { tags: "queue" }, () => {
  it("gives the files of a local run, with keys only on the workers, and leaves Redis empty", async () => {
    const [{ build, write, path }, redis, server] = [workspace(), await queue(), await model({ latencyMs: 20 })];
    const input = write("in.jsonl", [...traces(12), { id: "bad" }]);
    const local = await build(input, server.options);
    server.requests.length = 0;
    const workers = ["sk-first-1", "sk-second-2"].map((apiKey) =>
      redis.worker({ apiKey, baseUrl: server.url, workers: 2 }),
    );
    const flags = ["--format", "jsonl", "--api-key", "sk-coordinator-3", ...server.flags, ...redis.flags];
    const { code, stderr } = await cli(["memento", "build", input, "--out", path("queued"), ...flags]);
    expect([code, stderr.match(/joined/g).length]).toEqual([1, 2]);
    expect(readPublishedFiles(path("queued"))).toEqual(readPublishedFiles(local.out));
    expect(new Set(server.requests.map(({ headers }) => headers.authorization))).toEqual(
      new Set(["Bearer sk-first-1", "Bearer sk-second-2"]),
    );
    const done = await Promise.all(workers.map(({ leave }) => leave()));
    expect(done[0].units + done[1].units).toBe(12);
    expect(redis.written()).toContain("Count the stock");
    expect(redis.written()).not.toMatch(/sk-(?:first|second|coordinator)/);
    const lasting = redis
      .command("keys", "*")
      .split("\n")
      .filter((key) => redis.command("ttl", key) === "-1");
    expect(lasting).toEqual([]);
  });

  it("waits for a worker, queues a bounded window, and needs none for finished rows", async () => {
    const [{ build, path }, redis] = [workspace(), await queue()];
    const notices = [];
    const options = { ...redis.options, workerTimeout: 2, out: "out", onNotice: (message) => notices.push(message) };
    const building = build(traces(80, 2), options);
    await until(() => notices.some((message) => message.includes(`recapkit worker --queue ${redis.url}`)));
    expect(redis.command("llen", redis.command("keys", "*:wait"))).toBe("16");
    expect((await readStatus(path("out"))).progress).toMatchObject({ done: 0, workers: 0 });
    const worker = redis.worker();
    const { rows } = await building;
    expect(rows).toEqual((await build(traces(80, 2))).rows);
    await worker.leave();
    expect((await build(traces(80, 2), options)).rows).toEqual(rows);
  });

  it("shares the reply cache, even for a question that is in flight", async () => {
    const [{ build }, redis, server] = [workspace(), await queue(), await model({ latencyMs: 700 })];
    for (const _ of [1, 2, 3]) redis.worker({ workers: 1 });
    const { problem, response } = trace(1);
    // The rows differ, and what is asked about them does not.
    const rows = Array.from({ length: 6 }, (_, at) => ({ problem, response: response + "!".repeat(at) }));
    const options = { ...server.options, ...redis.options, ...ONE_CALL, out: "out" };
    expect((await build(rows, options)).rows).toHaveLength(6);
    await build(rows, { ...options, queue: undefined, overwrite: true });
    expect(server.requests).toHaveLength(1);
  });

  it("shares the rate limit, and a server's pause", async () => {
    const script = ({ index }) =>
      index === 9 && { status: 429, error: { message: "slow" }, headers: { "retry-after": "1" } };
    const [{ build }, redis, server] = [workspace(), await queue(), await model({ script })];
    for (const _ of [1, 2, 3]) redis.worker({ workers: 2 });
    await build(traces(16, 2), { ...server.options, ...redis.options, ...ONE_CALL, rpm: 400 });
    const times = server.requests.map(({ at }) => at);
    // Three separate limits would take a third as long.
    expect(times[9] - times[0]).toBeGreaterThan(6 * 150);
    expect(times[12] - times[9]).toBeGreaterThan(1000);
  });

  it("shares the cost limit", async () => {
    const [{ build }, redis, server] = [workspace(), await queue(), await model({ latencyMs: 30 })];
    for (const _ of [1, 2, 3]) redis.worker();
    const options = {
      ...server.options,
      ...redis.options,
      ...ONE_CALL,
      price: ["1,2"],
      maxOutputTokens: 700,
      out: "out",
    };
    const { report } = await build(traces(40), { ...options, maxCost: 0.04 });
    const billed = server.requests.reduce((all, one) => all + (one.promptTokens + 2 * one.completionTokens) / 1e6, 0);
    expect(report.status).toBe("cost_limit");
    expect(report.usage.cost_usd).toBeCloseTo(billed, 5);
    expect(billed).toBeGreaterThan(0.03);
    expect(billed).toBeLessThanOrEqual(0.04);
    expect((await build(traces(40), { ...options, maxCost: 1 })).rows).toHaveLength(40);
    expect(server.requests).toHaveLength(40);
  });

  it("lets a worker leave with its replies kept, and another take over", async () => {
    const { open, script } = sluice();
    const [{ build }, redis, server] = [workspace(), await queue(), await model({ script })];
    const first = redis.workerProcess(["--workers", "2"]);
    const building = build(traces(5), { ...server.options, ...redis.options });
    await until(() => server.requests.length === 2);
    first.child.kill("SIGTERM");
    await sleep(500);
    open();
    expect(await first.done).toMatchObject({ code: 0, stdout: "Stopped after 0 units.\n" });
    redis.worker();
    const { rows, report } = await building;
    expect(rows).toHaveLength(5);
    expect(report.usage.calls).toBe(server.requests.length);
    expect(new Set(server.requests.map(({ prompt }) => prompt)).size).toBe(server.requests.length);
  });

  it("keeps the replies that arrive after the coordinator is killed", async () => {
    const { open, script } = sluice();
    const [{ build, write, path }, redis, server] = [workspace(), await queue(), await model({ script })];
    redis.worker();
    const input = write("in.jsonl", traces(4));
    const flags = ["--scorer", "builtin", "--judge", "none", "--format", "jsonl", ...server.flags, ...redis.flags];
    const killed = start(["memento", "build", input, "--out", path("out"), ...flags]);
    await until(() => server.requests.length === 4);
    killed.child.kill("SIGKILL");
    await killed.done;
    const notices = [];
    const onNotice = (message) => notices.push(message);
    const building = build(input, { ...server.options, ...redis.options, ...ONE_CALL, out: "out", onNotice });
    await until(() => notices.join().includes("calls of the last run"));
    open();
    const { rows, report } = await building;
    expect([rows.length, report.usage.calls, server.requests.length]).toEqual([4, 4, 4]);
  });

  it("names a row that keeps killing workers, and finishes those that died beside it", async () => {
    const [{ build }, redis] = [workspace(), await queue()];
    const workers = new Map();
    const hire = () => {
      const key = `sk-worker-${workers.size}`;
      workers.set(`Bearer ${key}`, redis.workerProcess(["--api-key", key, "--base-url", server.url]));
    };
    const script = async ({ prompt, headers }) => {
      if (!prompt.includes("town 1.")) return sleep(workers.size < 4 ? 60_000 : 0, undefined, { ref: false });
      workers.get(headers.authorization).child.kill("SIGKILL");
      hire();
      return { hang: true };
    };
    const server = await model({ script });
    hire();
    const { rows, failures } = await build(traces(4), {
      ...server.options,
      ...redis.options,
      ...ONE_CALL,
      workerTimeout: 2,
    });
    expect(rows.map(({ id }) => id)).toEqual(["t0", "t2", "t3"]);
    expect(failures).toMatchObject([{ id: "t1", cause: "kills_workers" }]);
    expect(workers.size).toBeLessThanOrEqual(6);
  });

  it("refuses a worker of another build", async () => {
    const [{ build, path }, redis] = [workspace(), await queue()];
    for (const name of ["dist", "package.json"]) cpSync(name, path("other", name), { recursive: true });
    symlinkSync(resolve("node_modules"), path("other/node_modules"));
    appendFileSync(path("other/dist/memento/format.js"), "// changed\n");
    const other = redis.workerProcess([], { main: path("other/dist/cli/main.js") });
    const notices = [];
    const building = build(traces(2), { ...redis.options, onNotice: (message) => notices.push(message) });
    await until(() => notices.some((message) => /is refused: it runs recapkit .* Install the same/.test(message)));
    redis.worker();
    expect((await building).rows).toHaveLength(2);
    other.child.kill("SIGINT");
    expect(await other.done).toMatchObject({
      stdout: "Stopped after 0 units.\n",
      stderr: expect.stringContaining("Refused"),
    });
  });

  it("takes a worker with a bad key off the job, and stops if it was the last", async () => {
    const script = ({ headers }) =>
      headers.authorization !== "Bearer sk-good-1" && { status: 401, error: { message: "No." } };
    const [{ build }, redis, server] = [workspace(), await queue(), await model({ script, latencyMs: 100 })];
    redis.worker({ apiKey: "sk-wrong-2", baseUrl: server.url });
    const options = { ...server.options, ...redis.options, ...ONE_CALL, workerTimeout: 3 };
    await expect(build(traces(6), options)).rejects.toMatchObject({
      code: "bad_key",
      message: expect.stringMatching(/^Worker /),
    });
    redis.worker({ apiKey: "sk-good-1", baseUrl: server.url, workers: 1 });
    expect((await build(traces(6), options)).report.rows).toMatchObject({ written: 6, failed: 0 });
  });

  it("sends a worker's requests to its own server", async () => {
    const [{ build }, redis, named, own] = [workspace(), await queue(), await model(), await model()];
    redis.worker({ baseUrl: own.url });
    await build(traces(2), { ...named.options, ...redis.options, ...ONE_CALL });
    expect([named.requests.length, own.requests.length]).toEqual([0, 2]);
  });

  it("stops on Ctrl-C even while Redis is gone", async () => {
    const [{ write, path }, redis, server] = [workspace(), await queue(), await model({ latencyMs: 200 })];
    const worker = redis.workerProcess();
    const input = write("in.jsonl", traces(4));
    const job = start(["memento", "build", input, "--out", path("out"), ...server.flags, ...redis.flags]);
    await until(() => server.requests.length > 0);
    await redis.kill();
    for (const { child } of [job, worker]) child.kill("SIGINT");
    expect([(await job.done).code, (await worker.done).code]).toEqual([130, 0]);
  });

  it("keeps an address with a password out of Redis", async () => {
    const [{ build }, redis, server] = [workspace(), await queue(), await model()];
    const baseUrl = server.url.replace("//", "//me:hunter2@");
    await expect(build(traces(1), { model: "scripted", baseUrl, ...redis.options })).rejects.toThrow(/no password/);
    expect(redis.written()).not.toContain("hunter2");
  });

  it("counts a call once when Redis loses everything while it is in flight", async () => {
    const { open, script } = sluice();
    const [{ build }, redis, server] = [workspace(), await queue(), await model({ script })];
    for (const _ of [1, 2]) redis.worker();
    const building = build(traces(3), { ...server.options, ...redis.options, ...ONE_CALL, workerTimeout: 4 });
    await until(() => server.requests.length === 3);
    await redis.kill({ losesData: true });
    await redis.start();
    await until(() => redis.written().split('"method":"begin"').length > 3);
    open();
    expect([(await building).report.usage.calls, server.requests.length]).toEqual([3, 3]);
  });

  it("explains a Redis that cannot be used, without its password", async () => {
    const [{ build, write, path }, redis] = [workspace(), await queue({ password: "hunter2" })];
    const withPassword = (password) => redis.url.replace("//", `//:${password}@`);
    const refusal = (url) => build(traces(1), { queue: url }).catch(({ message }) => message);
    expect(await refusal(redis.url)).toContain("RECAPKIT_QUEUE_PASSWORD");
    expect(await refusal(withPassword("wrong-one"))).toMatch(/^(?!.*wrong-one).*WRONGPASS/);
    expect(await refusal(redis.url.replace("redis", "http"))).toContain("must look like redis://");

    const worker = redis.worker({ queue: withPassword("hunter2") });
    const args = ["memento", "build", write("in.jsonl", traces(1)), "--out", path("out"), ...redis.flags];
    expect((await cli(args, { env: { RECAPKIT_QUEUE_PASSWORD: "hunter2" } })).code).toBe(0);
    expect(worker.notices.join() + readFileSync(path("out/report.json"))).not.toContain("hunter2");
    await worker.leave();
    await redis.kill();
    expect(await refusal(withPassword("hunter2"))).toMatch(/^(?!.*hunter2).*ECONNREFUSED.*Start it/);
  });
});
