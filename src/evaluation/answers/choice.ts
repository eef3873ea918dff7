/** A capital that stands alone. "A man" and "I think" start with words, not choices. */
const LETTER = String.raw`(?<![\p{Script=Latin}\d'’-])(?!I [a-z]|A (?!(?:is|or|and|because|since|as|The)\b)(?:[a-z]|[A-Z]\w))([A-J])(?![\p{Script=Latin}\d'’-])`;
const NAMED = String.raw`(?:(?:[Oo]ption|[Cc]hoice|[Aa]nswer|选项) ?)?[(\[]?${LETTER}[)\]]?`;
const FILLER = String.raw`(?:[ :=(\["'“-]|(?:is|would be|must be|should be|[a-z]{1,20}ly|[Oo]ption|letter)\b|是|为|应该?){0,12}`;

const pattern = (source: string, flags = ""): RegExp => new RegExp(source, `u${flags}`);

const ALONE = /^[ (["'“]*([A-J])[ )\]"'”.:。]*$/i;
const ANY = pattern(LETTER, "g");
const RULED_OUT = pattern(
  `${NAMED} ?(?:is (?:wrong|incorrect|false|not)|isn't|cannot be|can't be|fails|不对|不正确|错)|(?:\\bnot|n't|\\bnever|rules? out|rather than|instead of|不是|不选|排除) ?(?:(?:be|choose|pick|select) )?${NAMED}`,
  "g",
);
const STATED = pattern(
  `(?:[Aa]nswer|ANSWER|(?:correct|right|best|final) (?:option|choice|one)|答案)${FILLER}${LETTER}`,
  "g",
);
const STATED_SMALL = pattern(String.raw`(?:answer|答案)${FILLER}\b([a-j])[ ).\]。]*$`, "i");
/** A choice and then its reason, in which other letters may come up. */
const LEADING = pattern(`^${NAMED}(?=[.,:)]|.{0,60}?(?:because|since|因为))`);
const LISTED = pattern(String.raw`(?:^|[ ;,(\[])${LETTER}[.)\]:、] `, "g");
/** What follows a choice when it is only one of several. */
const HEDGE = pattern(
  String.raw`^[ ).\]]*(?:[,/&、;]|and\b|和)? ?${NAMED}(?! is\b| has\b)|^[^.。]{0,40}?(?:\b(?:or|maybe|perhaps|possibly|(?:could|might|may) (?:also )?be)|或者?|也可能是) ?${NAMED}`,
);

/**
 * The one choice that a text commits to, as a capital letter. Undefined where it names none or hedges between several.
 * `options` are the choices' own texts, by which an answer may also name one.
 */
export function readChoice(answer: string, options: readonly string[] = []): string | undefined {
  const whole = answer
    .normalize("NFKC")
    .replace(/\\(?:boxed|text\w*|math\w+)(?= ?\{)|[{}*_`$]/g, "")
    .replace(/\s+/g, " ")
    .trim();
  const alone = ALONE.exec(whole);
  if (alone) return alone[1].toUpperCase();
  const words = wordsOf(whole);
  const byText =
    words === "" ? -1 : options.findIndex((option) => [option, withoutLetter(option)].map(wordsOf).includes(words));
  if (byText >= 0) return /^\W*([A-J])[.):、]/.exec(options[byText])?.[1] ?? String.fromCharCode(65 + byText);

  const text = whole.replace(RULED_OUT, "…");
  const letters = new Set(text.match(ANY));
  if (letters.size <= 1) return [...letters][0] ?? STATED_SMALL.exec(text)?.[1].toUpperCase();
  const stated = [...text.matchAll(STATED)].at(-1);
  const found = stated ?? LEADING.exec(text);
  if (!found) return undefined;
  const isList = !stated && [...text.matchAll(LISTED)].some((match) => match[1] !== found[1]);
  return isList || HEDGE.test(text.slice(found.index + found[0].length)) ? undefined : found[1];
}

function withoutLetter(option: string): string {
  return option.replace(/^\W*[A-J][.):、]\s*/, "");
}

/** A text without case, spaces or marks, for comparing. */
export function wordsOf(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}.-]+|[.-](?!\d)/gu, "");
}
