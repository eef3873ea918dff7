import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { mapInOrder } from "./map-in-order.js";

it("keeps order within its limits, and yields every started item before the source's error", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const anyLimits = fc.record({ concurrency: fc.integer({ min: 1, max: 4 }), window: fc.integer({ min: 1, max: 8 }) });
  const property = fc.asyncProperty(fc.array(fc.nat(50)), anyLimits, async (delays, limits) => {
    const results = [];
    let [running, started] = [0, 0];
    async function* source() {
      yield* delays.entries();
      throw new Error("end");
    }
    const map = async ([index, delay]) => {
      expect(++running).toBeLessThanOrEqual(limits.concurrency);
      expect(++started - results.length).toBeLessThanOrEqual(limits.window);
      await new Promise((resolve) => setTimeout(resolve, delay));
      running--;
      return index;
    };
    const consumed = (async () => {
      for await (const result of mapInOrder(source(), map, limits)) results.push(result);
    })().catch((error) => error.message);
    await vi.runAllTimersAsync();
    expect([await consumed, results]).toEqual(["end", [...delays.keys()]]);
  });
  await fc.assert(property);
});
