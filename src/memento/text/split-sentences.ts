import { gapAfter, isMath, splitPieces } from "./pieces.js";

/** Related sentences merge up to this length, and the lines of a derivation up to `MAX_DERIVATION_CHARS`. */
const MAX_MERGED_CHARS = 1200;
const MAX_DERIVATION_CHARS = 6000;
const MIN_TOKENS = 5;

const CONSEQUENCE = /^\s*(?:(?:Therefore|Thus|Hence|Consequently|Which)\b|因此|所以|于是|从而|故)/;
const CONTINUATION = /^\s*(?:[=≈⇒→≤≥]|\\(?:Rightarrow|implies)|(?:where|which|and|so|for|with|is|are)\b)/;
const INTERJECTION = /^\s*(?:(?:Wait|Hmm+|Okay|OK|Alright|Now|Next|But|Hold on|Let|Oh|Ah|Step|Case)\b|嗯|等等|好)/;

/**
 * Splits reasoning into sentences, at whose ends it may later be cut. Code, maths, brackets and derivations stay
 * whole, and fragments join a neighbour. Nothing is altered: `splitSentences(text).join("") === text`.
 *
 * @example splitSentences("First we add them up. Then we check the total.")
 * // ["First we add them up. ", "Then we check the total."]
 */
export function splitSentences(text: string): string[] {
  const sentences: string[] = [];
  let current = "";
  let previous = "";
  for (const piece of splitPieces(text)) {
    if (current !== "" && !belongTogether(current, previous, piece)) {
      sentences.push(current);
      current = "";
    }
    current += piece;
    previous = piece;
  }
  if (sentences.length > 0 && isFragment(current)) sentences[sentences.length - 1] += current;
  else if (current !== "") sentences.push(current);
  return sentences;
}

function belongTogether(current: string, previous: string, next: string): boolean {
  if (current.length > MAX_DERIVATION_CHARS) return false;
  const ending = previous.trimEnd().slice(-4);
  if (/[:：=][*_]*$/.test(ending) || isFragment(current)) return true;
  const isUnfinished = !/[.!?。！？]["'”’)*_]*$/.test(ending);
  if (isUnfinished && CONTINUATION.test(next)) return true;
  if (isMath(next) && (isUnfinished || isMath(previous))) return true;

  if (current.length + next.length > MAX_MERGED_CHARS) return false;
  if (CONSEQUENCE.test(next) || isMath(next) || /^\s*#{1,6} /.test(previous)) return true;
  if (!isFragment(next) || INTERJECTION.test(next)) return false;
  // "Correct." closes the thought before it; "Wait.", a heading and a paragraph's first words open the next.
  return gapAfter(previous) !== "paragraph" || (gapAfter(next) === "paragraph" && /[.!。！]\s*$/.test(next));
}

/** Whether a text has under `MIN_TOKENS` tokens, estimated with no tokenizer from its words, signs and ideographs. */
function isFragment(text: string): boolean {
  if (text.length > 80 && text.trim().length > 80) return false;
  const units = /[A-Za-z\u00c0-\u052f]{1,10}|\d{1,3}|\S/g;
  for (let found = 0; found < MIN_TOKENS; found++) if (!units.test(text)) return true;
  return false;
}
