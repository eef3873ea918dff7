import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { openSharedStore } from "../../jobs/calls/standalone-models.js";
import { stageUsage } from "../../jobs/cost/usage.js";
import { SharedBudget } from "./shared-budget.js";

const costing = (dollars: number) => stageUsage("graph", "model", { prompt: 1, cached: 0, completion: 1 }, dollars);

it("shares one limit between servers, and charges a dead server's open call at its worst case", async () => {
  const folder = mkdtempSync(join(tmpdir(), "budget-"));
  const store = openSharedStore(folder);
  const [first, second] = [new SharedBudget(1, store, folder), new SharedBudget(1, store, folder)];
  onTestFinished(() => {
    for (const opened of [first, second, store]) opened.close();
    rmSync(folder, { recursive: true });
  });
  const { id } = await first.open(costing(0.75));
  const waiting = second.open(costing(0.5));
  expect(await Promise.race([waiting, setTimeout(20, "waits")])).toBe("waits");
  await store.record(costing(0.25), undefined, { call: id });
  await waiting;
  second.close();
  await expect(first.open(costing(0.5))).rejects.toMatchObject({ code: "cost_limit" });
  expect(store.spent()).toBe(0.75);
});
