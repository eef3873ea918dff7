import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { splitSentences } from "../../index.js";

const many = (count, make, glue) => Array.from({ length: count }, (_, index) => make(index)).join(glue);
const prose = (count, glue = " ") => many(count, (index) => `We now look at case number ${index} closely.`, glue);

describe("splitSentences", () => {
  it("joins back to any text, with no empty sentence", () => {
    const part = fc.oneof(
      fc.constantFrom(
        ..."$ $$ ``` ` \\[ \\] \\( \\) ( ) [ ] . ? ! : = 。 ” 5 e.g. Therefore \\begin{a} \\end{a} 😀".split(" "),
      ),
      fc.constantFrom(" ", "\n", "\n\n", "\r\n", "\r", "    ", "def f(x):", "This is one whole sentence. "),
      fc.string({ unit: "binary", maxLength: 4 }),
    );
    fc.assert(
      fc.property(fc.array(part, { maxLength: 80, size: "max" }), (parts) => {
        const sentences = splitSentences(parts.join(""));
        expect(sentences.join("")).toBe(parts.join(""));
        expect(sentences.every((sentence) => sentence !== "" && sentence.isWellFormed())).toBe(true);
      }),
      { numRuns: 3000 },
    );
  });

  it.each([
    ["a paragraph of ordinary sentences", prose(20), 20],
    ["lower-case sentences", prose(20).toLowerCase(), 20],
    ["Chinese sentences", many(200, (index) => `我们现在来看第${index}种情况。`, ""), 200],
    ["Chinese paragraphs", many(50, (index) => `我们现在来看第${index}种情况`, "\n\n"), 50],
    ["wrapped lines with LF", many(5, () => "these words run on over the line", "\n"), 1],
    ["wrapped lines with CRLF", many(5, () => "these words run on over the line", "\r\n"), 1],
    ["paragraphs with CRLF", prose(6, "\r\n\r\n"), 6],
    ["an unclosed fence", `Here is some code to start.\n\`\`\`python\nx = 1\n\n${prose(20, "\n\n")}`, 22],
    ["an unclosed fence before a closed one", `\`\`\`py\nx\n\n${prose(9, "\n\n")}\n\n\`\`\`py\ny = 2\n\`\`\``, 10],
    ["an unclosed fence before a bare one", `\`\`\`py\nx\n\n${prose(9, "\n\n")}\n\n\`\`\`\ny = 2\n\`\`\``, 10],
    ["Chinese with full-width stops", many(60, () => "我们现在来看这一种情况．", ""), 60],
    ["lower case that ends in short words", many(5, () => "so we now add it all up.", " "), 5],
    ["a lone price", `The ticket costs $5 at the door. ${prose(20)}`, 21],
    ["two prices", `The ticket costs $5 at the door. ${prose(3)} The other one costs $6 today.`, 5],
    ["a half-open interval", `The value lies in [0, 1) for sure. ${prose(20)}`, 21],
    ["an unclosed bracket", `The value (which we know is small. ${prose(20)}`, 21],
    ["unclosed display maths", `We start the sum with \\[ and stop. ${prose(20)}`, 21],
    ["list items", many(6, (index) => `${index + 1}. Check the next item in the list`, "\n"), 6],
  ])("cuts %s", (_, text, count) => {
    expect(splitSentences(text)).toHaveLength(count);
  });

  it.each([
    ["a factorial", "We know very well that 5! = 120 holds in this case."],
    ["a factorial before a word", "There are exactly n! ways to order all of them."],
    ["abbreviations", "Take any prime, e.g. Seven or so, as Dr. Lee does in Fig. 3 of the text."],
    ["initials", "The book by J. K. Lee and John F. Smith has it in full."],
    ["decimals and attributes", "We call math.sqrt on 3.14 and store the value."],
    ["brackets", "The sum is even (we checked this before. It was easy to see. Nothing changed) as claimed."],
    ["inline maths", "We get \\(a = 1. B = 2 + 3 + 4. C = 5\\) and $x = 1. Y = 2 + 3 + 4$ from it."],
    ["display maths", "We expand it all\n\\[\na = 1.\n\nb = 2 + 3 + 4.\n\\]\nwhere both are whole numbers."],
    ["fenced code", "```python\n# This is a comment. Here is another one.\n\nprint(1)\n```"],
    ["code with no fence", "def f(x):\n    # Double it first. Then add one to it.\n    y = 2 * x\n\n    return y + 1"],
    ["a derivation", "We simplify the left side:\n\nx = 2 + 3 * 4\n\n= 2 + 12\n\n= 14"],
    ["a colon and what it announces", "Here is what we know so far:\n\nThe sum of both is even."],
    ["a consequence", "Both of the numbers are odd. Therefore their sum must be even."],
    ["a fragment", "The sum of both is even. Correct."],
  ])("keeps whole %s", (_, text) => {
    expect(splitSentences(text)).toEqual([text]);
  });

  it("keeps a closing quote with its sentence", () => {
    expect(splitSentences('He said "that is the end." Then he left the room.')).toEqual([
      'He said "that is the end." ',
      "Then he left the room.",
    ]);
    expect(splitSentences("他说：“这样就结束了。”然后他离开了房间。")).toEqual([
      "他说：“这样就结束了。”",
      "然后他离开了房间。",
    ]);
  });

  it("gives a confirmation to the thought that it closes", () => {
    expect(splitSentences("The sum of both is even.\n\nYes.\n\nNow we look at the product.")[0]).toMatch(/Yes\.\n\n$/);
  });

  it("gives an interjection to the thought that it opens", () => {
    expect(splitSentences("The sum of both is even. Wait. One of them may be zero.")).toEqual([
      "The sum of both is even. ",
      "Wait. One of them may be zero.",
    ]);
  });
});
