const LETTERS = "A-J";
/** A capital that stands alone. */
const LETTER = `(?<![\\p{Script=Latin}\\d'’-])([${LETTERS}])(?![\\p{Script=Latin}\\d'’-])`;
const CUE = "(?:[Aa]nswer|ANSWER|[Cc]hoice|[Oo]ption|[Cc]hoose|[Pp]ick|[Ss]elect|[Gg]o with|答案|选项|选择|选)";
const FILLER =
  "(?:[\\s:=(\\[\"'“-]|is\\b|would be\\b|must be\\b|should be\\b|[a-z]+ly\\b|[Oo]ption\\b|letter\\b|是|为|应该?){0,12}";

const ALONE = new RegExp(`^[\\s(\\["'“]*([${LETTERS}])[\\s)\\]"'”.:。]*$`, "i");
const STATED = new RegExp(`(${CUE})${FILLER}${LETTER}`, "gu");
const STATED_SMALL = new RegExp(`(?:answer|答案)${FILLER}\\b([a-j])[\\s).\\]。]*$`, "iu");
const LEADING = new RegExp(`^\\s*[(\\[]?${LETTER}(?:[)\\].:、,。]|\\s+[-–—(]|[ \\t]*\\n|\\s+is\\b)`, "u");
const BRACKETED = new RegExp(`[(\\[]([${LETTERS}])[)\\]]`, "g");
const LISTED = new RegExp(`(?:^|[\\s;,(\\[])([${LETTERS}])[.)\\]:、]\\s`, "g");
const ANOTHER = new RegExp(
  `^[\\s).\\]]*(?:[,/&、;]|or\\b|and\\b|或者?|和|\\s)\\s*(?:or |and |maybe |possibly |option )*[(\\[]?${LETTER}(?! [a-z])`,
  "u",
);
/** "A man" and "I think" start with words, not choices. */
const AS_WORD = /^[AI] (?!is\b|or\b|and\b|because\b|since\b|as\b)[a-z]/;

/**
 * The one choice that a text commits to, as a capital letter. Undefined where it names none or hedges between several.
 * `options` are the choices' own texts, by which an answer may also name one.
 */
export function readChoice(answer: string, options: readonly string[] = []): string | undefined {
  const text = answer
    .normalize("NFKC")
    .replace(/\\(?:boxed|text\w*|math\w+)\s*\{|[{}*_`$]/g, "")
    .trim();
  const alone = ALONE.exec(text);
  if (alone) return alone[1].toUpperCase();
  const byText = options.findIndex(
    (option) => wordsOf(text) !== "" && [option, withoutLetter(option)].map(wordsOf).includes(wordsOf(text)),
  );
  if (byText >= 0) return /^\W*([A-J])[.):、]/.exec(options[byText])?.[1] ?? String.fromCharCode(65 + byText);

  const stated = [...text.matchAll(STATED)].filter(
    ({ 0: whole, index }) => !AS_WORD.test(text.slice(index + whole.length - 1)),
  );
  const final = stated.findLast(([, cue]) => /answer|答案/i.test(cue));
  const leading = LEADING.exec(text);
  const found = final ?? leading ?? (new Set(stated.map((match) => match[2])).size === 1 ? stated[0] : undefined);
  if (found) {
    const letter = found[found.length - 1];
    const isHedged = ANOTHER.test(text.slice(found.index + found[0].lastIndexOf(letter) + 1));
    const isList = found === leading && [...text.matchAll(LISTED)].some((match) => match[1] !== letter);
    return isHedged || isList ? undefined : letter;
  }
  const bracketed = new Set([...text.matchAll(BRACKETED)].map((match) => match[1]));
  return bracketed.size === 1 ? [...bracketed][0] : STATED_SMALL.exec(text)?.[1].toUpperCase();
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
