/**
 * The distinct content words of a text, as 16-bit hashes. Hashes make comparing vocabularies, a hot loop, fast,
 * and a rare collision only nudges a heuristic.
 */
export type Terms = readonly number[];

const HASH_VALUES = 2 ** 16;
/** Words are compared by their first letters, which stands in for stemming. */
const STEM_LENGTH = 6;
const [OTHER, LETTER, DIGIT, IDEOGRAPH] = [0, 1, 2, 3];

/** A set of terms that is cleared in constant time: a term is in it when `stamps[term]` equals `stamp`. */
const stamps = new Float64Array(HASH_VALUES);
let stamp = 0;

const isStopWord = new Uint8Array(HASH_VALUES);
for (const term of extractTerms(`the and that this for with but not are was were have has had can could would should will let
  its from then than there here which what when where who how why also just now wait hmm okay maybe perhaps need think
  see check again each all any some one two they them their our you your into because since thus therefore hence however
  actually yes get does doesn don been being more other only same such these those about might may`)) {
  isStopWord[term] = 1;
}

function characterClass(code: number): number {
  if (code < 0x80) return (code | 32) >= 97 && (code | 32) <= 122 ? LETTER : code >= 48 && code <= 57 ? DIGIT : OTHER;
  if (code >= 0x3040 && code <= 0xd7af) return IDEOGRAPH;
  return code >= 0xc0 && code < 0x2000 ? LETTER : OTHER;
}

/** Extracts words of 3 letters or more, numbers of 2 digits or more, and ideograph pairs, but no LaTeX commands. */
export function extractTerms(text: string): Terms {
  const terms: number[] = [];
  stamp++;
  for (let start = 0, end = 1; start < text.length; start = end++) {
    const kind = characterClass(text.charCodeAt(start));
    if (kind === OTHER) continue;
    let length = 2;
    if (kind === IDEOGRAPH) {
      if (end === text.length || characterClass(text.charCodeAt(end)) !== IDEOGRAPH) continue;
    } else {
      while (end < text.length && characterClass(text.charCodeAt(end)) === kind) end++;
      if (end - start < (kind === DIGIT ? 2 : 3) || (start > 0 && text[start - 1] === "\\")) continue;
      length = Math.min(end - start, STEM_LENGTH);
    }
    let hash = 0;
    for (let at = start; at < start + length; at++) {
      hash = Math.imul(hash ^ (text.charCodeAt(at) | (kind === LETTER ? 32 : 0)), 0x9e3779b1);
    }
    const term = hash >>> 16;
    if (isStopWord[term] === 1 || stamps[term] === stamp) continue;
    stamps[term] = stamp;
    terms.push(term);
  }
  return terms;
}

export function unionOfTerms(lists: readonly Terms[]): Terms {
  const union: number[] = [];
  stamp++;
  for (const terms of lists) {
    for (const term of terms) {
      if (stamps[term] !== stamp) union.push(term);
      stamps[term] = stamp;
    }
  }
  return union;
}

export function countSharedTerms(a: Terms, b: Terms): number {
  return a.length + b.length - unionOfTerms([a, b]).length;
}
