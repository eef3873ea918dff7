import fc from "fast-check";
import { expect, it } from "vitest";
import { splitLines } from "./lines.js";

it("splits at line feeds alone, wherever the bytes are cut", async () => {
  const line = fc.string({ unit: fc.constantFrom("a", "é", "戏", "🎬", "\u2028", "\u2029", "\r") });
  await fc.assert(
    fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 9 }), async (lines, size) => {
      const bytes = Buffer.from(lines.map((text) => `${text}\n`).join(""));
      const chunks = Array.from({ length: bytes.length }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
      const found = [];
      for await (const text of splitLines(chunks)) found.push(text);
      expect(found).toEqual(lines);
    }),
  );
});
