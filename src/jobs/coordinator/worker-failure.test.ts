import { setImmediate } from "node:timers/promises";
import { expect, it, vi } from "vitest";
import { RunControl } from "../scheduling/run-control.js";
import { Leases } from "./leases.js";
import { PendingUnits } from "./pending-units.js";
import { WorkerRegistry } from "./worker-registry.js";

it("drops a worker that misses its heartbeats, and shrinks the queue", () => {
  const workers = new WorkerRegistry(2, () => {});
  workers.onHeartbeat("silent", { name: "a", capacity: 30 });
  const queueSizes = [1, 2, 3].map(() => {
    workers.onHeartbeat("live", { name: "b", capacity: 10 });
    workers.tick();
    return workers.concurrency;
  });
  expect([queueSizes, workers.has("silent"), workers.has("live")]).toEqual([[80, 80, 20], false, true]);
});

it("grants a key to one worker at a time, and passes it on when that worker is gone", async () => {
  const leases = new Leases(undefined);
  const granted = vi.fn();
  const request = { attempt: "", lease: 0, target: { key: "prompt" } };
  for (const session of ["a", "a", "b"]) leases.acquire(session, request, () => {}).then(() => granted(session));
  await setImmediate();
  expect(granted.mock.calls.flat()).toEqual(["a", "a"]);
  leases.releaseAll((session) => session === "a");
  await setImmediate();
  expect(granted).toHaveBeenLastCalledWith("b");
});

it("isolates a unit whose workers keep dying, and fails it only after two deaths alone", async () => {
  const units = new PendingUnits(new RunControl(undefined).signals);
  const result = units.add("unit", {});
  for (const [index, maxConcurrent] of [undefined, undefined, 16, 1, 1].entries()) {
    const ids = { unit: "unit", attempt: `attempt ${index}` };
    if (maxConcurrent) expect(units.begin(ids, "worker")).toEqual({ maxConcurrent });
    expect(units.begin({ ...ids, maxConcurrent }, "worker")).toBe("go");
    units.failAttempts(() => true);
  }
  await expect(result).rejects.toMatchObject({ fault: { cause: "kills_workers" } });
});
