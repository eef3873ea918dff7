import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { RateLimiter } from "./rate-limiter.js";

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
  const limiter = (rates) => new RateLimiter({ workers: 8, ...rates }, new AbortController().signal);

  it("spreads requests over the minute", async () => {
    expect(await startTimes(limiter({ rpm: 120 }), [1, 1, 1])).toEqual([0, 500, 1000]);
  });

  it("holds requests back while as many replies as it has slots wait to be saved", async () => {
    const slow = limiter({ workers: 2 });
    for (const ms of [300, 900]) slow.whileSaving(() => new Promise((saved) => setTimeout(saved, ms)));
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
