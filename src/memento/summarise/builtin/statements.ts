import { splitPieces } from "../../text/pieces.js";
import { toPlainText } from "../../text/plain-text.js";
import { codeSpans } from "../../text/spans.js";
import { splitLongText } from "../../text/split-long-text.js";
import { extractTerms, type Terms } from "./terms.js";

/** List markers and opening words, such as "So," or "Wait,", that a quotation can drop. */
const FILLER =
  /^(?:(?:[-*•>]|#{1,6}|\d{1,2}[.)]) |(?:so|thus|therefore|hence|okay|ok|wait(?: a (?:second|minute|moment))?|hmm+|now|well|alright|actually|but|however|also|and|then|again|alternatively|next(?=,)|oh|ah|hold on|anyway|indeed|in other words|(?:this|that|which) (?:means|gives(?: us)?|implies)(?: that)?|note that|we (?:have|get)(?= \S*=)|I think)(?:[,.:!]+ | (?!far\b|much\b|many\b|(?<=(?:so|now) )that\b(?!')))|(?:yes|right|good|great)[,.!] |(?:嗯|好的?|那么|所以|因此|不过|但是|另外|然后|接下来|首先|最后|等等|总之)[，,]?)+/i;

/** Wording that suggests a result (a positive weight) or a passing thought (a negative one). */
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
/** An opening that refers to an earlier sentence, which the summary may not include. */
const REFERS_BACK =
  /^(?:(?:That|This|It|These|Those|They|Which|Because|Or|Same|Similarly|Here|Otherwise|Not|Plugging|Substituting|Multiply|Divide|Subtract|Add|Simplify|Unless|He|She)\b|这|它)/i;

const [LONGEST_STATEMENT, PART_CHARS] = [1200, 160];

type RawStatement = { raw: string; isCode: boolean };

/** One sentence, list item or line of code in a block of reasoning, which an extractive summary may quote. */
export class Statement {
  readonly terms: Terms;
  /** How strongly the wording and position suggest a result and not a passing thought; about -2 to 3. */
  readonly weight: number;
  private cleaned: string | undefined;

  /** `position` runs from 0 at the start of the block to 1 at its end. */
  constructor(
    readonly raw: string,
    readonly isCode: boolean,
    position: number,
  ) {
    this.terms = extractTerms(raw);
    const core = raw.replace(FILLER, "");
    const isEquation = /[=≈≤≥]/.test(raw);
    let weight = position ** 2 * 0.8 + (isCode ? -1 : 0) + (isEquation ? 0.3 : 0);
    for (const [pattern, value] of CUES) if (pattern.test(raw)) weight += value;
    if (REFERS_BACK.test(core) || raw.endsWith(":")) weight -= 1.5;
    if (this.terms.length < 3 && !(isEquation && /[A-Za-z]/.test(core))) weight -= 1.2;
    this.weight = weight;
  }

  /** The text, cleaned so that it can stand alone. It is computed on demand, since most statements are never quoted. */
  get text(): string {
    this.cleaned ??= this.isCode ? this.raw : withoutFiller(toPlainText(this.raw));
    return this.cleaned;
  }
}

function withoutFiller(plain: string): string {
  const rest = plain.replace(FILLER, "");
  if (!/[^\s.,!。，]/.test(rest)) return plain;
  // Variables keep their case; only a word that opens the sentence gets a capital.
  const opensWithWord = /^(?:[a-z]{3,}|an?(?= [a-z]{4})|if|in|we|it|he|my|to|at|by|on|no|as|is)[ ',:]/.test(rest);
  return opensWithWord && !/^(?:sin|cos|tan|log|sqrt|max|min|gcd|mod)\b/.test(rest)
    ? rest[0].toUpperCase() + rest.slice(1)
    : rest;
}

/** A very long statement would fit in no summary, so it is split into parts that can be quoted. */
function splitIfLong(found: RawStatement): RawStatement[] {
  if (found.raw.length <= LONGEST_STATEMENT) return [found];
  return splitLongText(found.raw, PART_CHARS).map((raw) => ({ ...found, raw }));
}

export function splitStatements(block: string): Statement[] {
  const found: RawStatement[] = [];
  const addProse = (prose: string): void => {
    let leadIn = "";
    for (const piece of splitPieces(prose)) {
      const last = found.at(-1);
      if (leadIn === "" && last && !last.isCode && /^\s*[=≈]/.test(piece)) last.raw += piece;
      // "The area is:" means nothing without what follows.
      else if (/[:：]\**\s*$/.test(piece.slice(-12)) && leadIn === "") leadIn = piece;
      else {
        found.push({ raw: leadIn + piece.replace(/^\s*[-*•] /, ""), isCode: false });
        leadIn = "";
      }
    }
    if (leadIn !== "") found.push({ raw: leadIn, isCode: false });
  };
  let from = 0;
  for (const { start, end } of codeSpans(block)) {
    addProse(block.slice(from, start));
    for (const line of block.slice(start, end).split(/[\r\n]+/)) {
      const comment = /^\s*(?:#|\/\/|--) (.*)/.exec(line)?.[1];
      if (!line.includes("```")) found.push({ raw: comment ?? line, isCode: comment === undefined });
    }
    from = end;
  }
  addProse(block.slice(from));

  const nonEmpty = found.flatMap(splitIfLong).filter(({ raw }) => /[^\s!-/:-@[-`{-~]/.test(raw));
  return nonEmpty.map(({ raw, isCode }, index) => new Statement(raw.trim(), isCode, index / nonEmpty.length));
}
