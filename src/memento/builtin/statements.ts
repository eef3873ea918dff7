import { splitPieces } from "../text/pieces.js";
import { plainText } from "../text/plain-text.js";
import { literalSpans } from "../text/spans.js";
import { termsOf } from "./terms.js";

/** One sentence, list item or line of code, cleaned so that it can stand alone. */
export interface Statement {
  text: string;
  isCode: boolean;
  terms: Set<string>;
  /** How much its wording and place suggest a result rather than a musing; about -2 to 3. */
  weight: number;
}

const FILLER =
  /^(?:(?:[-*•>]|#{1,6}|\d{1,2}[.)]) |(?:so|thus|therefore|hence|okay|ok|wait|hmm+|now|well|alright|actually|but|however|also|and|then|again|alternatively|next|oh|ah|hold on|anyway|indeed|in other words|(?:this|that|which) (?:means|gives(?: us)?|implies)(?: that)?|note that|we (?:have|get)(?= \S*=)|I think)(?:[,.:!]+ | (?!far\b|much\b|many\b|(?<=(?:so|now) )that\b(?!')))|(?:yes|right|good|great)[,.!] |(?:嗯|好的?|那么|所以|因此|不过|但是|另外|然后|接下来|首先|最后|等等|总之)[，,]?)+/i;

const CUES: [pattern: RegExp, weight: number][] = [
  [/\\boxed|\b(?:final answer|answer (?:is|should be|would be|must be))\b|答案/i, 1.6],
  [
    /^\W*(?:So|Thus|Therefore|Hence|In (?:summary|conclusion))\b|\b(?:this|which|that) (?:means|implies|shows|gives)\b|因此|所以|综上|总之|总结/i,
    0.9,
  ],
  [
    /\b(?:must|cannot|can't|impossible|never|always|only if|contradict\w*|(?:does|did|wo|would)(?: not|n't) (?:work|help|hold)|invalid|fails?|too slow|mistake)\b|必须|不能|矛盾/,
    0.6,
  ],
  [
    /\b(?:[Ll]et \S+ be|[Ll]et \S+=|[Dd]efine|denote|approach|theorem|formula|algorithm|condition|key|confirm\w*|verif(?:ied|ies))\b|定义|方法|关键/,
    0.5,
  ],
  [/[?？]\W*$/, -1.6],
  [/\b(?:[Ll]et me|[Ll]et's|I need|I'm|I should|[Ww]e need to|not sure|confus\w+)\b|让我|我需要/, -1.1],
  [/\b(?:[Mm]aybe|[Pp]erhaps|might|[Ss]uppose|[Ff]or example)\b|可能|也许|比如/, -0.6],
  [/\b[Tt]he (?:problem|question|user) (?:says|states|asks|said|is asking)\b/, -0.6],
];
/** It leans on a sentence that the memento may not have. */
const DEPENDENT =
  /^(?:(?:That|This|It|These|Those|They|Which|Because|Or|Same|Similarly|Here|Otherwise|Not|Plugging|Substituting|Multiply|Divide|Subtract|Add|Simplify|Unless|He|She)\b|这|它)/i;

export function statementsOf(block: string): Statement[] {
  const found: { raw: string; isCode: boolean }[] = [];
  const addProse = (prose: string): void => {
    let lead = "";
    for (const piece of splitPieces(prose)) {
      const last = found.at(-1);
      if (lead === "" && last && !last.isCode && /^\s*[=≈]/.test(piece)) last.raw += piece;
      // "The area is:" means nothing without what follows.
      else if (/[:：]\**\s*$/.test(piece.slice(-12)) && lead === "") lead = piece;
      else {
        found.push({ raw: lead + piece.replace(/^\s*[-*•] /, ""), isCode: false });
        lead = "";
      }
    }
    if (lead !== "") found.push({ raw: lead, isCode: false });
  };
  let from = 0;
  for (const { start, end } of literalSpans(block).filter(({ kind }) => kind === "code")) {
    addProse(block.slice(from, start));
    for (const line of block.slice(start, end).split(/[\r\n]+/)) {
      const comment = /^\s*(?:#|\/\/|--) (.*)/.exec(line)?.[1];
      if (!line.includes("```")) found.push({ raw: comment ?? line, isCode: comment === undefined });
    }
    from = end;
  }
  addProse(block.slice(from));

  return found.flatMap(({ raw, isCode }, index) => {
    const plain = isCode ? raw.trim() : plainText(raw);
    const text = isCode ? plain : withoutFiller(plain);
    if (!/[\p{L}\p{N}]/u.test(text)) return [];
    const terms = termsOf(text);
    let weight = (index / found.length) ** 2 * 0.8 + (isCode ? -1 : 0);
    for (const [pattern, value] of CUES) if (pattern.test(plain)) weight += value;
    if (DEPENDENT.test(text) || text.endsWith(":")) weight -= 1.5;
    if (/[=≈≤≥]/.test(text)) weight += 0.3;
    if (terms.size < 3 && !/\p{L}.*=/u.test(text.slice(0, 60))) weight -= 1.2;
    return [{ text, isCode, terms, weight }];
  });
}

function withoutFiller(plain: string): string {
  const rest = plain.replace(FILLER, "");
  // Variables keep their case; only a word that now opens the sentence gets a capital.
  return rest !== plain && /^(?:[a-z]{3,}|an?(?= [a-z]{4})|if|in|we|it|he|to|at|by|on|no|as|is)[ ',]/.test(rest)
    ? rest[0].toUpperCase() + rest.slice(1)
    : rest;
}
