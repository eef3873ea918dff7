import { normalizeWords } from "../choice.js";

const BELOW_TWENTY = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
  sixteen seventeen eighteen nineteen`.split(/\s+/);
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const NUMBER_WORD = new RegExp(
  `^(?:(${TENS.join("|")})(?:[- ](${BELOW_TWENTY.slice(1, 10).join("|")}))?|(${BELOW_TWENTY.join("|")}))(?= |$)`,
  "i",
);

/** Normalises maths for comparing as text: drops spaces except between digits, and braces around one character. */
export function compact(text: string): string {
  return text.replace(/(?<!\d) | (?!\d)/g, "").replace(/(?<=[\^_])\{(\w)\}(?!\d)/g, "$1");
}

/** Whether a text is words and not a product of variables: "no" is a word, and "xy" is a product. */
export function isWords(text: string): boolean {
  return (
    /^[\p{L} '’.,()-]+$/u.test(text) &&
    /[a-z]{4}|[eou][a-z]|[a-z][eou]|[a-z]i[a-z]|[A-Z][a-zA-Z]|[^\p{ASCII}]/u.test(text) &&
    !/(?:^|[ (])-|- /.test(text)
  );
}

export function sameWords(gold: string, found: string): boolean {
  const [a, b] = [gold, found].map((text) => normalizeWords(text.replace(/^(?:the|an?) (?=\w{3})/i, "")));
  return a === b && [gold, found].every((text) => !/[-+^/\\]/.test(text.replace(/(?<=\w)-(?=\w)/g, "")));
}

/** Converts a leading number word below a hundred to digits, as in "twenty-one apples". */
export function numberWordsToDigits(text: string): string {
  return text.replace(NUMBER_WORD, (_, tens?: string, ones?: string, small?: string) => {
    const units = BELOW_TWENTY.indexOf((ones ?? small ?? "zero").toLowerCase());
    return String(units + (tens ? 20 + 10 * TENS.indexOf(tens.toLowerCase()) : 0));
  });
}
