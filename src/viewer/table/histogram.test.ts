import fc from "fast-check";
import { expect, test } from "vitest";
import { computeHistogram } from "./histogram.js";

test("every value is counted in the bar that covers it, and the marks are in range", () => {
  const number = fc.integer({ min: -1e6, max: 1e6 });
  const divisor = fc.constantFrom(1, 10, 1000);
  fc.assert(
    fc.property(fc.array(number, { minLength: 1, maxLength: 300, size: "max" }), number, divisor, (whole, mark, by) => {
      const values = whole.map((value) => value / by);
      const { start, width, counts, overflows } = computeHistogram(values, [mark / by]);
      const below = (bar) => values.filter((value) => value < start + (bar - 1e-8) * width).length;
      const expected = counts.map(
        (_, bar) => (bar === counts.length - 1 ? values.length : below(bar + 1)) - below(bar),
      );
      expect([below(0), counts, overflows]).toEqual([0, expected, below(counts.length) < values.length]);
      expect(counts.length).toBeLessThanOrEqual(26);
      expect(Math.floor((mark / by - start) / width + 1e-8)).toBeOneOf([...counts.keys()]);
    }),
  );
});
