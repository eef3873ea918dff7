import fc from "fast-check";
import { expect, test } from "vitest";
import { factPattern, splitPieces } from "./text-pieces.js";

test("no word is lost or repeated, however maths and code are opened and closed", () => {
  const maths = ["$", "$$", "\\(", "\\)", "\\[", "\\]"];
  const code = ["`", "\n```\n", "\n```py\n", "\n~~~\n"];
  const part = fc.constantFrom(...maths, ...code, "\n\n", " ", "Z");
  fc.assert(
    fc.property(fc.array(part, { maxLength: 30, size: "max" }), (parts) => {
      const text = parts.join("");
      const shown = splitPieces(text).map((piece) => piece.text);
      expect(shown.join("").split("Z").length).toBe(text.split("Z").length);
    }),
    { numRuns: 2000 },
  );
});

test("prices are not maths", () => {
  expect(splitPieces("It is $5 or $6.")).toEqual([{ kind: "text", text: "It is $5 or $6." }]);
});

test("a fact is found as it is spelled, and not inside a longer number", () => {
  const pattern = factPattern(["12", "x^2=(a+b)"]);
  const texts = ["is 12.", "x^{2} = (a + b)", "112", "1.12", "12.5"];
  expect(texts.filter((text) => pattern.test(text))).toEqual(["is 12.", "x^{2} = (a + b)"]);
});
