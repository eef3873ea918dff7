import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { openSharedStore } from "../calls/standalone-models.js";
import { RunControl } from "../scheduling/run-control.js";
import { Budget } from "./budget.js";
import { emptyUsage } from "./usage.js";

const costing = (dollars) => ({ ...emptyUsage("stage", "model"), calls: 1, cost_usd: dollars });

it("never overspends, counts a lost call at its worst case, and stops only for a call that cannot fit", async () => {
  const root = mkdtempSync(join(tmpdir(), "budget-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const anyCall = fc.record({ worst: fc.integer({ min: 1, max: 9 }), share: fc.constantFrom(0, 0.5, 1, "lost") });
  const property = fc.asyncProperty(fc.array(anyCall), fc.nat(40), async (calls, limit) => {
    const [store, control] = [openSharedStore(mkdtempSync(join(root, "run-"))), new RunControl(undefined)];
    const budget = new Budget(limit, store, control);
    let spent = 0;
    const makeCall = async ({ worst, share }) => {
      const { id, close } = await budget.open(costing(worst));
      spent += share === "lost" ? worst : worst * share;
      if (share !== "lost") await store.record(costing(worst * share), undefined, { call: id });
      close();
    };
    const refused = calls[(await Promise.allSettled(calls.map(makeCall))).findIndex(({ reason }) => reason)];
    expect([store.spent(), control.status]).toEqual([spent, refused ? "cost_limit" : "finished"]);
    expect(spent).toBeLessThanOrEqual(limit);
    if (refused) expect(spent + refused.worst).toBeGreaterThan(limit);
    store.close();
  });
  await fc.assert(property, { numRuns: 25 });
});
