import { expect, it, vi } from "vitest";
import { FailureStreak } from "./failure-streak.js";

// In a pattern, "." is a success, "x" is a failure, and a digit is a failure in that group.
it.each([
  ["xxx", 3, true],
  ["xx.xx", 3, false],
  ["xxxxx", 0, false],
  ["11111", 3, false],
  ["11112", 3, true],
])("after the outcomes %s with a limit of %i, stopping is %s", (pattern, limit, stops) => {
  const stop = vi.fn();
  const streak = new FailureStreak(limit, { stop });
  for (const mark of pattern) streak.add(mark === "." ? undefined : { cause: "", message: "" }, mark.match(/\d/)?.[0]);
  expect(stop.mock.calls.map(([error]) => error.code)).toEqual(stops ? ["too_many_failures"] : []);
});
