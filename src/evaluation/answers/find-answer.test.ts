import fc from "fast-check";
import { expect, it } from "vitest";
import { bareGold, findAnswer } from "./find-answer.js";

const r = String.raw;

it.each([
  [r`First \boxed{3}. No, wait: \boxed{\frac{1}{4}}.`, r`\frac{1}{4}`],
  [r`\fbox{7} as in \boxed{}`, "7"],
  [r`$\boxed 7$`, "7"],
  [r`\boxed{\{1, 2\}}`, r`\{1, 2\}`],
  [r`The roots are $\boxed{2}$ and $x = \boxed{-5}$.`, "2, -5"],
  [r`It is \boxed{3} or \boxed{4}.`, "3, 4"],
  [r`The side is \boxed{3} and so the area is \boxed{9}.`, "9"],
  [`\\boxed{8}\n\n**Final Answer**\n\\boxed{8}`, "8"],
  [r`The tip is \boxed{5}. The final answer is 55.`, "55"],
  [r`\boxed{5}. The answer is 6 if the ends count.`, "5"],
  [r`<think>\boxed{1}</think>It makes 2.`, "2"],
  ["<answer> x + 1 </answer> after 3 tries", "x + 1"],
  ["4*9 = 36, less 7. Final Answer: **29**", "29"],
  ["**Final Answer:** 29\n\nChecked in 2 ways.", "29"],
  ["**Answer: 29**", "29"],
  ["### Answer\n\n$$\n2x\n$$", "2x"],
  ["She has 9 - 2 = 7 left.\n#### 1,207", "1,207"],
  ["#### 1. Setup\nThere are 4 ways.", "4"],
  ["The answer is 12, because 3 times 4 is 12 and not 13.", "12"],
  ["The answer is 12 since there are 3 rows.", "12"],
  ["The answer is 12 apples in all of the 3 baskets.", "12"],
  ["The answer is 3 or 4.", "3 or 4"],
  ["The answer is 3, or maybe 4.", "3, or maybe 4"],
  ["It could be 3 or 4, I think.", "3 or 4"],
  ["The answer is 5. Oh, I slipped: the answer is 6.", "6"],
  ["The answer is 5. Let me check that the answer is right.", "5"],
  ["The answer is sqrt(2)/2.", "sqrt(2)/2"],
  ["The answer is approximately 2.5 km.", "2.5 km"],
  ["The answer is $18.", "$18"],
  ["The answer is Maria.", "Maria"],
  ["So the fastest runner is Maria.", "Maria"],
  ["Final answer: the area of $ABC$ is 30.", "30"],
  ["Because he keeps the key, the answer is (D).", "(D)"],
  ["A is wrong, and I would pick option C.", "C"],
  ["经过3步计算，答案是 $\\frac{1}{2}$。", r`\frac{1}{2}`],
  ["答案：１２", "１２"],
  ["每组4人，所以一共有36人。", "36"],
  ["故选B。", "B"],
  [r`Take $x=2$, which gives \(y = 7\) in the end.`, "y = 7"],
  ["With $n=3$ we get the count. Therefore, there are 14 paths.", "14 paths"],
  ["It costs $5 for lunch and then $12 for dinner", "$12"],
  ["The drop came to -3/4 that day", "-3/4"],
  ["They meet at the point (2, -1) on the line", "(2, -1)"],
  ["He walked 40 km that day", "40 km"],
  ["The slope comes to x^2 + 1 there.", "x^2 + 1"],
  [r`Its height is then \frac{\sqrt{3}}{2}.`, r`\frac{\sqrt{3}}{2}`],
  ["Answer: First we take 3 * 4 = 12. Adding 3 gives 15.", "15"],
  ["Here the value of $f(2)$ is 7.", "7"],
  ["The function is even.", "even"],
  ["The slope comes to 2x there.", "2x"],
  ["The floor covers 40m² in all", "40 m²"],
  ["We get $$a > b.$$ Thus, the price rises by 20%.", "20%"],
  ["2x + 1", "2x + 1"],
  ["Mon: 4, Tue: 6", "Mon: 4, Tue: 6"],
  ["west", "west"],
])("finds the answer of %j", (text, answer) => {
  expect(findAnswer(text)).toBe(answer);
});

it.each([
  "",
  "Cannot tell.",
  r`\boxed{6}, or rather \boxed{\frac{1`,
  "I do not know how to solve this problem.",
  "<think>It is 4.</think>",
  "The answer is not 5.",
  r`\boxed{}`,
])("finds none in %j", (text) => expect(findAnswer(text)).toBeUndefined());

it("reads a long list of three-digit numbers, closed or not", () => {
  const items = Array.from({ length: 90 }, (_, index) => 100 + index).join(",");
  expect(findAnswer(`Sorting them gives the list [${items}] in the end.`)).toBe(`[${items}]`);
  expect(findAnswer(`We sort [${items} and count them, which gives 90.`)).toBe("90");
  expect(findAnswer(`We try (1, ${"1,200}{".repeat(60)} and in the end get 7.`)).toBe("7");
  expect(findAnswer("The two lines meet at (1,000, 25,000) on the map.")).toBe("(1,000, 25,000)");
});

it("takes a gold answer out of its solution, and leaves a bare one", () => {
  expect(["2 + 3 = 5\n#### 5", r`So $\boxed{5}$.`, "The sum of both is odd"].map(bareGold)).toEqual([
    "5",
    "5",
    "The sum of both is odd",
  ]);
});

it("finds a last box after any text", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), fc.integer(), (before, value) => {
      expect(findAnswer(`${before}. Thus \\boxed{${value}}.`)).toBe(String(value));
    }),
  );
});
