import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { RowError } from "../../../support/errors.js";
import { parseScores, parseTagged, parseVerdicts } from "./replies.js";

describe("reply parsers", () => {
  it("tie each item to its number, in any order", () => {
    fc.assert(
      fc.property(
        fc.uniqueArray(fc.tuple(fc.nat(999), fc.lorem(), fc.nat(3)), { selector: ([number]) => number }),
        (items) => {
          const sorted = items.toSorted(([a], [b]) => a - b);
          const wanted = sorted.map(([number]) => number);
          const tagged = items.map(([number, text]) => `<memento n="${number}">${text}</memento>`).join("\n");
          expect(parseTagged(tagged, "memento", wanted)).toEqual(sorted.map(([, text]) => text));
          expect(parseScores(items.map(([number, , score]) => `${number}:${score}`).join(" "), wanted)).toEqual(
            sorted.map(([, , score]) => score),
          );
        },
      ),
    );
  });

  it("give one answer for each number, or a named fault", () => {
    const part = fc.constantFrom(
      '<verdict n="1">',
      '<verdict n="2">',
      "</verdict>",
      "<scores>",
      "</scores>",
      " 1:2",
      " 2:0",
      " 2:7",
      "formulas=3 numbers=2 methods=2 checks=1 faithful=1",
      " order=1",
      "\n",
    );
    fc.assert(
      fc.property(fc.array(part), fc.constantFrom(parseScores, parseVerdicts), (parts, parse) => {
        let outcome: unknown;
        try {
          outcome = parse(parts.join(""), [1, 2]).length;
        } catch (error) {
          outcome = error instanceof RowError ? error.fault.cause : error;
        }
        expect([2, "reply_malformed"]).toContain(outcome);
      }),
      { numRuns: 2000 },
    );
  });

  it("refuse two different items for one number", () => {
    expect(() => parseTagged('<memento n="1">a</memento><memento n="1">b</memento>', "memento", [1])).toThrow(
      "more than one",
    );
  });
});
