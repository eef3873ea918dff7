import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { countTokens } from "../../models/tokenizer.js";
import { extractMemento } from "../summarise/builtin/extract-memento.js";
import { toPlainText } from "../text/plain-text.js";
import { CarryOver } from "./carry-over.js";

function check(block, later, memento, problem = "") {
  const { missing, invented } = new CarryOver(problem, [block, later], "").check(0, memento);
  return { missing: missing.map(({ text }) => text), invented };
}

describe("the carry-over check", () => {
  it.each([
    ["a number", "The area is 504 or 77.", "Use 504.", "504"],
    ["a digit that is a result", "So x = 7.", "Then 7 more.", "7"],
    ["a formula", "So \\( r + s = 2\\ell \\) holds.", "Since $r+s = 2\\ell$ holds.", "r+s=2\\ell"],
    ["an identifier", "Keep first_seen and lastSeen.", "Update `first_seen`.", "first_seen"],
    ["a number in Chinese", "结果是16700焦。", "减去16700得到", "16700"],
  ])("asks for %s that later text reuses", (_, block, later, fact) => {
    expect(check(block, later, "Nothing.")).toEqual({ missing: [fact], invented: [] });
    expect(check(block, later, block)).toEqual({ missing: [], invented: [] });
  });

  it.each([
    ["It is 1,250.50 now.", "1250.5"],
    ["It is 12{,}000 now.", "12000"],
    ["So \\( h = \\frac{a}{b} \\cdot \\sqrt{c} \\) now.", "h = a/b*sqrt(c)"],
    ["So \\( c^{2} = a^2 + b^2 \\) now.", "a² + b² = c²"],
    ["So y = 2x + x = 3x now.", "y=3x"],
  ])("takes another spelling of %j", (text, memento) => {
    expect(check(text, text, "Nothing.").missing).not.toEqual([]);
    expect(check(text, text, memento)).toEqual({ missing: [], invented: [] });
  });

  it("does not take part of a longer number", () => {
    expect(check("It is 504, not 5040.", "Use 504.", "It is 5040.").missing).toEqual(["504"]);
  });

  it("does not ask for what the problem gives, or for labels", () => {
    expect(check("We have 72. Step 12 is next.", "Use 72 in step 12.", "Nothing.", "Area 72.").missing).toEqual([]);
  });

  it("lists whole terms to keep, and never a formula with a factor broken off", () => {
    const text = "The angle is 17pi/16, or 53% of a turn. So a + b = 11. Then z = k e^x holds.";
    expect(new CarryOver("", [text], text).factsToKeep(0)).toEqual(["17pi/16", "53%", "a+b=11"]);
  });

  it("counts the answer as later text, and asks only the first block that has a fact", () => {
    const carryOver = new CarryOver("", ["Get 41.", "Again 41, then 59."], "41 and 59");
    expect([0, 1].map((block) => carryOver.required(block).map(({ text }) => text))).toEqual([["41"], ["59"]]);
  });

  it("finds numbers that come from nowhere, or from later", () => {
    expect(
      check("Three cases give 40.", "Then 55.", "3 cases give 40 of 72, so 55 or 9.", "Area 72.").invented,
    ).toEqual(["55", "9"]);
  });
});

describe("plain text", () => {
  it.each([
    ["\\( \\frac{1}{2} \\le x \\)", "1/2≤x"],
    ["$\\frac{1}{2}x$ and $\\frac{a+b}{c}$", "(1/2)x and (a+b)/c"],
    ["$2\\frac{1}{2}$", "2\\frac{1}{2}"],
    ["$\\frac{a}{b}^2$", "(a/b)^2"],
    ["$2^{1}0$ and $\\sqrt{2}3$ and $\\sqrt{x+1}$", "2^{1}0 and √(2)3 and √(x+1)"],
    ["It costs $5 and $6 - a lot", "It costs $5 and $6 - a lot"],
    ["It is **bold** and 2**10 or x**2", "It is bold and 2**10 or x**2"],
    ["$x \\constructor y$", "x \\constructor y"],
  ])("of %j keeps its meaning", (text, plain) => {
    expect(toPlainText(text)).toBe(plain);
  });
});

describe("an extracted memento", () => {
  it("is never empty, invents no number, and stays within a quarter of any block of real size", () => {
    const number = fc.nat(99_999);
    const sentence = fc.oneof(
      fc
        .tuple(number, number)
        .map(([a, b]) => `So \\( x = ${a} + ${b} = ${a + b} \\), which is the total that we need.`),
      number.map((a) => `Wait, maybe the value ${a}.5 is wrong, but let me think about it once more?`),
      number.map((a) => `所以结果是${a}，这与前面一致。`),
      number.map((a) => `\n\`\`\`py\nmax_size = ${a}\n\`\`\`\n`),
    );
    fc.assert(
      fc.property(
        fc.array(sentence, { minLength: 15, maxLength: 60 }),
        fc.array(fc.boolean(), { minLength: 60, maxLength: 60 }),
        (sentences, isReused) => {
          const block = sentences.join(" ");
          const carryOver = new CarryOver("", [block], sentences.filter((_, index) => isReused[index]).join(" "));
          const memento = extractMemento(block, countTokens(block), carryOver.reused[0]);
          expect(memento.trim()).not.toBe("");
          expect(carryOver.check(0, memento).invented).toEqual([]);
          expect(memento.length).toBeLessThanOrEqual(block.length / 4);
          expect(countTokens(memento)).toBeLessThanOrEqual(countTokens(block) / 4);
        },
      ),
    );
  });
});
