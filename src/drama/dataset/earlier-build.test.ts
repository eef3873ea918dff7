import { expect, it } from "vitest";
import { canBeKept } from "./earlier-build.js";

it("discards rows for the warning about missing frames only in a report of version 0.1.0", () => {
  const settings = { model: "m" };
  const warnings = ["The video probably never arrived: the server counted 90 prompt tokens."];
  expect(canBeKept({ settings, warnings }, settings)).toBe(false);
  expect(canBeKept({ settings, warnings: [] }, settings)).toBe(true);
  expect(canBeKept({ settings, warnings, answered_by: [] }, settings)).toBe(true);
});
