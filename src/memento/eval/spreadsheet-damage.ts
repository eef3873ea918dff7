const raw = String.raw;
const LOCALES = "en de fr es pt it nl sv da nb pl cs hu ro tr id ru uk el".split(" ");

/** Short month names in all of `LOCALES`. They are listed on first use, since that is slow. */
let months: Set<string> | undefined;

function listMonths(locale: string): string[] {
  const { format } = new Intl.DateTimeFormat(locale, { month: "short", timeZone: "UTC" });
  const names = Array.from({ length: 12 }, (_, month) => format(Date.UTC(2001, month, 15)));
  return names.map((name) => name.replace(".", "").toLowerCase()).flatMap((name) => [name, name.slice(0, 3)]);
}

function isMonth(word: string): boolean {
  // "mrz", "sept" and "set" are Excel's own abbreviations.
  months ??= new Set(["mrz", "sept", "set", ...LOCALES.flatMap(listMonths)]);
  return months.has(word.toLowerCase());
}

/** An error cell in any language, a column that was too narrow, or a long number rounded. */
const LOST_VALUE = /^(?:#¡?¿?[\p{Lu}/0]{3,}[!?]|#NV|#N\/[BD]|#Н\/Д|Err:\d{3}|#{3,}|-?\d[.,]\d{5}E\+\d\d)$/u;

const DAY = raw`(?:0?[1-9]|[12]\d|3[01])`;
const YEAR = raw`(?:19|20)\d\d`;
const MIDNIGHT = raw`(?:[ T,]{1,2}(?:0?0:00(?::00(?:\.0+)?)?(?:Z|\+00:00)?|12:00(?::00)? ?AM))?`;
const NUMERIC_DATE = new RegExp(
  `^(?:${[
    raw`${DAY}([/-]|\. ?)${DAY}\1${YEAR}\.?`,
    raw`${DAY}([/.])${DAY}\2\d\d`,
    raw`\d\d-\d\d-\d\d`,
    raw`${YEAR}([/-]|\. ?)${DAY}\3${DAY}\.?`,
    raw`(?:${YEAR}[年년] ?)?${DAY}[月월] ?${DAY}[日일]`,
    raw`${YEAR}[年년] ?${DAY}[月월]`,
  ].join("|")})${MIDNIGHT}$`,
);
const NAMED_DATE =
  /^(?:\d\d?(\. ?|[-/ ])(\p{L}{3,5})\.?(?:[-/. ]{1,2}\d\d(?:\d\d)?)?|(\p{L}{3,5})\.?([-/. ]) ?\d\d?(?:,? \d{4})?)$/u;
/** Excel's own date formats, such as 3-Apr, which nobody types by hand. */
const EXCEL_DATE = /^(?:\d\d?-\p{L}{3,5}\.?|\p{L}{3,5}\.?-\d\d)$/u;
/** A time, which a spreadsheet makes of a ratio such as 3:4. */
const TIME = /^(?:\d{1,4}:\d\d:00(?: ?AM| ?PM)?|\d\d?:0\d(?: ?AM)?|0\d:\d\d)$/;

const ASKS_DATE =
  /\bdates?\b|\b(?:what|which) (?:\w+ )?(?:day|month)\b|\b(?:birthday|deadline|today|tomorrow|yesterday)\b|\bthe day (?:of|after|before)\b|(?:^|[.?!,]\s+)when (?:did|was|is|will|does|do|were|would|should)\b|\bMM\/DD|\bDD[/.]MM|日期|几月|几号|哪一?天|哪一?日|什么时候|何时|生日|何月|いつ|며칠|언제|\b(?:datum|wann|fecha|cuándo|quand|quando)\b|когда|дат[аыу]/i;
const ASKS_RATIO = /\b(?:ratio|odds|proportion)\b|比是|比为|之比|比例/i;
const ASKS_TIME = /\b(?:time|clock|when|how long|hours?|minutes?|seconds?|[ap]\.?m)\b|\d:\d\d|时|点|分钟/i;
/** These ask for a number, even where the story is about dates. */
const ASKS_NUMBER = /\b(?:probability|chance|fraction|ratio|how many)\b|概率|几分之几|多少/i;

/**
 * Whether a spreadsheet has corrupted a gold answer, as by turning 3/4 into a date. A date or a time is genuine if the
 * problem asks for one.
 */
export function isSpreadsheetDamage(gold: string, problem: string): boolean {
  const text = gold.replace(/\s/g, " ");
  if (isDate(text))
    return EXCEL_DATE.test(text) || !ASKS_DATE.test(problem) || ASKS_NUMBER.test(finalQuestion(problem));
  if (TIME.test(text))
    return (
      ASKS_RATIO.test(finalQuestion(problem)) || (problem !== "" && !ASKS_TIME.test(problem) && /:\d\d:/.test(text))
    );
  return LOST_VALUE.test(text);
}

function isDate(text: string): boolean {
  if (NUMERIC_DATE.test(text)) return true;
  const [, markAfterDay, monthAfterDay, monthBeforeDay, markBeforeDay] = NAMED_DATE.exec(text) ?? [];
  const [word, mark] = [monthBeforeDay ?? monthAfterDay, markAfterDay ?? markBeforeDay];
  // "3 set" and "2 out" are months only in Portuguese, where a spreadsheet puts a mark between the parts.
  return word !== undefined && isMonth(word) && (mark !== " " || /^\p{Lu}|^.{4}/u.test(word));
}

/** The last sentence that asks something, or else the last of all. */
function finalQuestion(problem: string): string {
  const sentences = problem
    .slice(-2000)
    .trim()
    .split(/(?<=[.?!])\s+|(?<=[。？！])/);
  return sentences.findLast((sentence) => /[?？]$/.test(sentence)) ?? sentences[sentences.length - 1];
}
