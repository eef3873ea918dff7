const STOP_WORDS = new Set(
  `the and that this for with but not are was were have has had can could would should will let let's its it's from
  then than there here which what when where who how why also just now wait hmm okay maybe perhaps need think see
  check again each all any some one two they them their our you your into because since thus therefore hence however
  actually yes get does doesn't don't that's been being more other only same such these those about might may`.split(
    /\s+/,
  ),
);

/** The content words of a text, roughly stemmed, with its longer numbers and its pairs of ideographs. */
export function termsOf(text: string): Set<string> {
  const terms = new Set<string>();
  for (const word of text.toLowerCase().match(/[a-z\u00c0-\u052f][a-z\u00c0-\u052f']{2,}|\d{2,}|[\u3040-\ud7af]+/g) ??
    []) {
    if (word.charCodeAt(0) >= 0x3040) for (let at = 0; at < word.length - 1; at++) terms.add(word.slice(at, at + 2));
    else if (!STOP_WORDS.has(word)) terms.add(word.length > 6 ? word.slice(0, 6) : word);
  }
  return terms;
}

export function sharedTerms(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const term of a) if (b.has(term)) shared++;
  return shared;
}
