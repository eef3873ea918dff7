import fc from "fast-check";
import { expect, test } from "vitest";
import { coverage, DESIGNS } from "../../../test/support/clustered.js";
import * as intervals from "./intervals.js";
import { MAX_SAMPLES, majorityAtK, passAtK } from "./pass-at-k.js";
import { studentT } from "./student-t.js";

function subsets(items, size) {
  if (size === 0) return [[]];
  return items.flatMap((item, at) => subsets(items.slice(at + 1), size - 1).map((rest) => [item, ...rest]));
}

const mean = (values) => values.reduce((total, value) => total + Number(value), 0) / values.length;
const answers = fc.array(fc.constantFrom("right", "right", "a", "b", "c", "d", null), { minLength: 1, maxLength: 10 });
const times = (list, wanted) => list.filter((answer) => answer === wanted).length;

test("pass@k equals the share of all subsets that hold a correct sample", () => {
  for (let samples = 1; samples <= 12; samples++) {
    for (let k = 1; k <= samples; k++) {
      const drawn = subsets([...Array(samples).keys()], k);
      for (let correct = 0; correct <= samples; correct++)
        expect(passAtK(samples, correct, k)).toBeCloseTo(mean(drawn.map(([least]) => least < correct)), 12);
    }
  }
});

test("maj@k equals a vote in every subset, with ties split", () => {
  fc.assert(
    fc.property(answers, (list) => {
      const ks = list.map((_, at) => at + 1);
      const wrong = [..."abcd"].map((answer) => times(list, answer)).filter(Boolean);
      const exact = majorityAtK({ correct: times(list, "right"), wrong, abstaining: times(list, null) }, ks);
      for (const k of ks) {
        const wins = subsets(list, k).map((drawn) => {
          const votes = ["right", ..."abcd"].map((answer) => times(drawn, answer));
          return votes[0] > 0 && votes[0] === Math.max(...votes) ? 1 / times(votes, votes[0]) : 0;
        });
        expect(exact[k - 1]).toBeCloseTo(mean(wins), 12);
      }
    }),
  );
});

test("the most samples still give finite figures", () => {
  const votes = { correct: 400, wrong: [300, ...Array(300).fill(1)], abstaining: MAX_SAMPLES - 1000 };
  const [one, half, all] = majorityAtK(votes, [1, 512, MAX_SAMPLES]);
  expect([one, all]).toEqual([expect.closeTo(400 / MAX_SAMPLES, 9), expect.closeTo(1, 9)]);
  expect(half).toBeGreaterThan(0.999);
  expect(passAtK(MAX_SAMPLES, 1, 512)).toBeCloseTo(0.5, 9);
});

test.each([
  [1, 12.706],
  [4, 2.776],
  [9, 2.262],
  [29, 2.045],
  [1000, 1.962],
])("Student's t for %i degrees is %f", (degrees, value) => expect(studentT(degrees)).toBeCloseTo(value, 2));

test.each(Object.keys(DESIGNS).filter((name) => DESIGNS[name].clusters <= 200))(
  "for %s, the intervals hold the truth 93 to 97 times in 100",
  (name) => {
    const { score, difference, naive } = coverage(DESIGNS[name], intervals, 2000);
    for (const share of [score, difference]) expect(Math.abs(share - 0.95)).toBeLessThanOrEqual(0.02);
    if (DESIGNS[name].samples > 1) expect(naive).toBeLessThan(0.93);
  },
);

test("with one item in each cluster, the standard error is the paper's", () => {
  const values = [1, 0.5, 0, 0.25, 1];
  const { mean: average, standardError } = intervals.meanInterval(
    values.map((value, at) => ({ cluster: `${at}`, value })),
    [0, 1],
  );
  expect([average, standardError]).toEqual([0.55, expect.closeTo(Math.sqrt(0.2 / 5), 12)]);
});

test("items that all score alike, or that never differ, still get an interval with a width", () => {
  const zeros = Array.from({ length: 30 }, (_, at) => ({ cluster: `${at}`, value: 0 }));
  expect(intervals.meanInterval(zeros, [0, 1]).bounds).toEqual([expect.closeTo(0, 9), expect.closeTo(0.122, 3)]);
  expect(intervals.differenceInterval(zeros, [0, 1]).bounds).toEqual([
    expect.closeTo(-0.095, 3),
    expect.closeTo(0.095, 3),
  ]);
  expect(intervals.meanInterval(zeros.slice(0, 1), [0, 1]).bounds).toBeNull();
});
