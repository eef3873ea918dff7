import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { mapInOrder } from "../scheduling/map-in-order.js";
import { Limiter } from "./rate-limiter.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** The times at which requests of these sizes get to start. */
async function startTimes(limiter, sizes, extraTokens = 0) {
  const origin = performance.now();
  const times = sizes.map(async (size) => {
    const at = await limiter.acquire(size);
    limiter.succeeded(extraTokens);
    limiter.release();
    return at - origin;
  });
  await vi.runAllTimersAsync();
  return Promise.all(times);
}

describe("the limiter", () => {
  const limiter = (rates) => new Limiter({ workers: 8, ...rates }, new AbortController().signal);

  it("spreads requests over the minute", async () => {
    expect(await startTimes(limiter({ rpm: 120 }), [1, 1, 1])).toEqual([0, 500, 1000]);
  });

  it("holds requests back while as many replies as it has slots wait to be saved", async () => {
    const slow = limiter({ workers: 2 });
    for (const ms of [300, 900]) slow.saving(() => new Promise((saved) => setTimeout(saved, ms)));
    expect(await startTimes(slow, [1])).toEqual([300]);
  });

  it("spreads tokens over the minute, and charges for more than was planned", async () => {
    expect(await startTimes(limiter({ tpm: 60_000 }), [5000, 1000, 1])).toEqual([0, 5000, 6000]);
    expect(await startTimes(limiter({ tpm: 60_000 }), [5000, 1000], 2000)).toEqual([0, 7000]);
  });

  it("holds every request for as long as the server asks", async () => {
    const paused = limiter({});
    paused.throttled(performance.now(), 3000);
    expect(await startTimes(paused, [1, 1])).toEqual([3000, 3000]);
  });

  it("halves once for a burst of 429s, and climbs back", async () => {
    const adaptive = limiter({});
    const slots = async () => {
      let granted = 0;
      for (let request = 0; request < 8; request++) adaptive.acquire(1).then(() => granted++);
      await vi.advanceTimersByTimeAsync(1);
      return granted;
    };
    const startedAt = performance.now();
    expect(await slots()).toBe(8);
    for (let request = 0; request < 8; request++) {
      adaptive.throttled(startedAt, 0);
      adaptive.release();
    }
    expect(await slots()).toBe(4);
    for (let request = 0; request < 40; request++) adaptive.succeeded(0);
    for (let request = 0; request < 8; request++) adaptive.release();
    expect(await slots()).toBe(8);
  });
});

describe("mapInOrder", () => {
  it("keeps order within its bounds, and yields all work in hand before a source's error", async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.nat(50)),
        fc.integer({ min: 1, max: 4 }),
        fc.integer({ min: 1, max: 8 }),
        async (delays, concurrency, window) => {
          const results = [];
          let [running, started] = [0, 0];
          async function* source() {
            yield* delays.entries();
            throw new Error("end");
          }
          const map = async ([index, delay]) => {
            expect(++running).toBeLessThanOrEqual(concurrency);
            expect(++started - results.length).toBeLessThanOrEqual(window);
            await new Promise((resolve) => setTimeout(resolve, delay));
            running--;
            return index;
          };
          const consumed = (async () => {
            for await (const result of mapInOrder(source(), map, { concurrency, window })) results.push(result);
          })().catch((error) => error.message);
          await vi.runAllTimersAsync();
          expect([await consumed, results]).toEqual(["end", [...delays.keys()]]);
        },
      ),
    );
  });
});
