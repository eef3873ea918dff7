/** A capital letter on its own. The first words of "A man" and "I think" do not count. */
const LETTER = String.raw`(?<![\p{Script=Latin}\d'’-])(?!I [a-z]|A (?!(?:is|or|and|because|since|as|The)\b)(?:[a-z]|[A-Z]\w))([A-J])(?![\p{Script=Latin}\d'’-])`;
const NAMED_CHOICE = String.raw`(?:(?:[Oo]ption|[Cc]hoice|[Aa]nswer|选项) ?)?[(\[]?${LETTER}[)\]]?`;
const FILLER = String.raw`(?:[ :=(\["'“-]|(?:is|would be|must be|should be|[a-z]{1,20}ly|[Oo]ption|letter)\b|是|为|应该?){0,12}`;

const pattern = (source: string, flags = ""): RegExp => new RegExp(source, `u${flags}`);

const LETTER_ALONE = /^[ (["'“]*([A-J])[ )\]"'”.:。]*$/i;
const ANY_LETTER = pattern(LETTER, "g");
const RULED_OUT = pattern(
  `${NAMED_CHOICE} ?(?:is (?:wrong|incorrect|false|not)|isn't|cannot be|can't be|fails|不对|不正确|错)|(?:\\bnot|n't|\\bnever|rules? out|rather than|instead of|不是|不选|排除) ?(?:(?:be|choose|pick|select) )?${NAMED_CHOICE}`,
  "g",
);
const STATED_ANSWER = pattern(
  `(?:[Aa]nswer|ANSWER|(?:correct|right|best|final) (?:option|choice|one)|答案)${FILLER}${LETTER}`,
  "g",
);
const STATED_LOWERCASE = pattern(String.raw`(?:answer|答案)${FILLER}\b([a-j])[ ).\]。]*$`, "i");
/** A choice followed by its reason, which may mention other letters. */
const CHOICE_THEN_REASON = pattern(`^${NAMED_CHOICE}(?=[.,:)]|.{0,60}?(?:because|since|因为))`);
const LETTER_IN_LIST = pattern(String.raw`(?:^|[ ;,(\[])${LETTER}[.)\]:、] `, "g");
/** Text after a choice that shows it to be only one of several, as in "B or C". */
const HEDGE = pattern(
  String.raw`^[ ).\]]*(?:[,/&、;]|and\b|和)? ?${NAMED_CHOICE}(?! is\b| has\b)|^[^.。]{0,40}?(?:\b(?:or|maybe|perhaps|possibly|(?:could|might|may) (?:also )?be)|或者?|也可能是) ?${NAMED_CHOICE}`,
);

/**
 * Returns the choice that a text commits to, as a capital letter, or undefined if it names none or hedges between
 * several. An answer may also name a choice by its text, which `options` gives.
 */
export function readChoice(answer: string, options: readonly string[] = []): string | undefined {
  const cleaned = answer
    .normalize("NFKC")
    .replace(/\\(?:boxed|text\w*|math\w+)(?= ?\{)|[{}*_`$]/g, "")
    .replace(/\s+/g, " ")
    .trim();
  const alone = LETTER_ALONE.exec(cleaned);
  if (alone) return alone[1].toUpperCase();
  const words = normalizeWords(cleaned);
  const isQuoted = (option: string): boolean => [option, withoutLetter(option)].map(normalizeWords).includes(words);
  const byText = words === "" ? -1 : options.findIndex(isQuoted);
  if (byText >= 0) return /^\W*([A-J])[.):、]/.exec(options[byText])?.[1] ?? String.fromCharCode(65 + byText);

  const text = cleaned.replace(RULED_OUT, "…");
  const letters = new Set(text.match(ANY_LETTER));
  if (letters.size <= 1) return [...letters][0] ?? STATED_LOWERCASE.exec(text)?.[1].toUpperCase();
  const stated = [...text.matchAll(STATED_ANSWER)].at(-1);
  const found = stated ?? CHOICE_THEN_REASON.exec(text);
  if (!found) return undefined;
  const isList = !stated && [...text.matchAll(LETTER_IN_LIST)].some((match) => match[1] !== found[1]);
  return isList || HEDGE.test(text.slice(found.index + found[0].length)) ? undefined : found[1];
}

function withoutLetter(option: string): string {
  return option.replace(/^\W*[A-J][.):、]\s*/, "");
}

/** Strips case, spaces and punctuation from a text, for comparing. */
export function normalizeWords(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}.-]+|[.-](?!\d)/gu, "");
}
