import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { PRICE, runAndKill, totalBill } from "./support/killed-build.js";
import { queue, until } from "./support/queue.js";
import { model, start, traces, workspace } from "./support/workspace.js";

const price = [PRICE.join()];

describe("--max-cost holds", () => {
  it("through kills, and the rows are the same", { tags: "stress" }, async () => {
    const { build, write, path } = workspace();
    const server = await model({ latencyMs: 20 });
    const input = write("in.jsonl", traces(24));
    const unbroken = await build(input, { ...server.options, price });
    const maxCost = totalBill(server) * 0.7;
    server.requests = [];
    const flags = ["--format", "jsonl", "--workers", "4", "--price", price[0], "--max-cost", String(maxCost)];
    const args = ["memento", "build", input, "--out", path("o"), ...server.flags, ...flags];
    const moments = fc.sample(
      fc.noBias(fc.record({ requests: fc.integer({ min: 1, max: 6 }), delayMs: fc.nat(30) })),
      6,
    );
    for (const moment of moments) await runAndKill(args, server, moment);
    const { report } = await build(input, { ...server.options, price, maxCost, out: "o" });
    expect([report.status, report.usage.lost.calls > 0]).toEqual(["cost_limit", true]);
    expect(totalBill(server)).toBeLessThanOrEqual(report.usage.cost_usd);
    expect(report.usage.cost_usd).toBeLessThanOrEqual(maxCost);
    expect((await build(input, { ...server.options, price, maxCost: 100, out: "o" })).rows).toEqual(unbroken.rows);
  });

  it.each([
    ["replies that broke off", () => ({ finish: "abort" })],
    ["replies that are no chat completions", () => ({ message: { refusal: 5 } })],
    ["calls that time out", () => ({ hang: true })],
    [
      "a gateway's timeouts",
      () => ({ status: 504, error: { message: "Timed out." }, headers: { "retry-after": "0" } }),
    ],
  ])("against %s", async (name, script) => {
    const server = await model({ script });
    const timeout = name.includes("time out") ? 0.2 : 600;
    const options = { ...server.options, price, maxCost: 0.2, timeout, maxConsecutiveFailures: 0 };
    const { report } = await workspace().build(traces(30), options);
    expect(report.status).toBe("cost_limit");
    expect(totalBill(server)).toBeLessThanOrEqual(report.usage.cost_usd + 1e-6);
    expect(report.usage.cost_usd).toBeLessThanOrEqual(0.2);
  });

  it("against thinking that is counted only in the total", async () => {
    const server = await model({ script: ({ promptTokens }) => ({ usage: { total_tokens: promptTokens + 5000 } }) });
    const { report } = await workspace().build(traces(30), {
      ...server.options,
      price: ["0,10"],
      maxCost: 0.5,
      workers: 1,
      scorer: "builtin",
      judge: "none",
    });
    expect([report.status, report.usage.completion_tokens]).toEqual(["cost_limit", 5000 * server.requests.length]);
    expect(server.requests.length).toBeLessThanOrEqual(10);
  });

  it.each([
    ["ignores the limit on a reply", () => ({ completion_tokens: 20_000 })],
    ["adds a long prompt of its own", ({ promptTokens }) => ({ prompt_tokens: promptTokens + 20_000 })],
  ])("against a server that %s", async (_, usageOf) => {
    const server = await model({ latencyMs: 20, script: (request) => ({ usage: usageOf(request) }) });
    const options = { ...server.options, price: ["1,1"], maxCost: 0.2, scorer: "builtin", judge: "none" };
    const { status, usage } = (await workspace().build(traces(30), options)).report;
    expect([status, usage.cost_usd > 0.1, usage.cost_usd <= 0.2]).toEqual(["cost_limit", true, true]);
  });

  it("without counting errors that cost nothing", async () => {
    const busy = { status: 503, error: { message: "Busy." }, headers: { "retry-after": "0" } };
    const server = await model({ script: ({ index }) => (index % 2 === 0 ? busy : undefined) });
    const { report } = await workspace().build(traces(1), { ...server.options, price, maxCost: 1 });
    expect([report.usage.calls, report.usage.lost]).toEqual([server.requests.length / 2, undefined]);
  });
});

it("replies left in Redis are collected by a run without --queue", { tags: "queue" }, async () => {
  const { build, write, path } = workspace();
  const [redis, server] = [await queue(), await model()];
  const input = write("in.jsonl", traces(3));
  const unbroken = await build(input, { ...server.options, price });
  let answer = () => {};
  const killed = new Promise((resolve) => {
    answer = resolve;
  });
  Object.assign(server, { requests: [], script: () => killed });
  redis.worker({ baseUrl: server.url });
  const flags = [...server.flags, ...redis.flags, "--format", "jsonl", "--price", price[0], "--worker-timeout", "2"];
  const coordinator = start(["memento", "build", input, "--out", path("o"), ...flags]);
  await until(() => server.requests.length === 3);
  coordinator.child.kill("SIGKILL");
  await coordinator.done;
  answer();
  const { rows, report } = await build(input, { ...server.options, price, out: "o" });
  expect([rows, report.usage]).toEqual([unbroken.rows, unbroken.report.usage]);
  expect(server.requests).toHaveLength(report.usage.calls);
});
