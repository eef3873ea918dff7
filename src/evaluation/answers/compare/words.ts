import { wordsOf } from "../choice.js";

const SMALL =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const SPELT = new RegExp(
  `^(?:(${TENS.join("|")})(?:[- ](${SMALL.slice(1, 10).join("|")}))?|(${SMALL.join("|")}))(?= |$)`,
  "i",
);

/** For comparing maths as text. Spaces count only between digits, and braces around one character do not count. */
export function compact(text: string): string {
  return text.replace(/(?<!\d) | (?!\d)/g, "").replace(/(?<=[\^_])\{(\w)\}(?!\d)/g, "$1");
}

/** Whether a text is words, where the order of letters counts. "xy" is a product, and "no" is not. */
export function isWords(text: string): boolean {
  return (
    /^[\p{L} '’.,()-]+$/u.test(text) &&
    /[a-z]{4}|[eou][a-z]|[a-z][eou]|[a-z]i[a-z]|[A-Z][a-zA-Z]|[^\p{ASCII}]/u.test(text) &&
    !/(?:^|[ (])-|- /.test(text)
  );
}

export function sameWords(gold: string, found: string): boolean {
  const [a, b] = [gold, found].map((text) => wordsOf(text.replace(/^(?:the|an?) (?=\w{3})/i, "")));
  return a === b && [gold, found].every((text) => !/[-+^/\\]/.test(text.replace(/(?<=\w)-(?=\w)/g, "")));
}

/** A leading number below a hundred, in digits. */
export function numberWordsToDigits(text: string): string {
  return text.replace(SPELT, (_, tens?: string, ones?: string, small?: string) => {
    const units = SMALL.indexOf((ones ?? small ?? "zero").toLowerCase());
    return String(units + (tens ? 20 + 10 * TENS.indexOf(tens.toLowerCase()) : 0));
  });
}
