import { readThinking, unwrapAnswer } from "../../models/thinking/read-thinking.js";
import { readChoice } from "./choice.js";
import { hasOpenBox, lastBoxes } from "./find/boxes.js";
import { lastValue } from "./find/last-value.js";
import { isDoubted, textAfterRetraction } from "./find/retraction.js";
import { isBareAnswer, leadingAnswer, stripDelimiters, WINDOW_CHARS } from "./find/statements.js";

/** What joins "answer" to its value, such as " is", ":" or " to the problem would be". */
const IS = String.raw`\*{0,2}(?: (?:to|for) [^.\n:]{1,40}?)?(?: ?[:：=]| (?:is|are|(?:would|should|must|will) be)\b)`;
const FINAL_ANSWER_IS = new RegExp(
  String.raw`final answers?(?:${IS}|\*{0,2}(?= ?[\n$]))|最终答案\*{0,2}(?:[是为:：]|(?=\n))`,
  "gi",
);
const ANSWER_IS = new RegExp(
  String.raw`\banswers?${IS}|(?<=^|[*#] ?)answer\*{0,2}(?=\n)|(?:correct|right|best) (?:option|choice)${IS}|答案\*{0,2}(?:应该?|就)?[是为:：选]|答[:：]|故选|^####(?= ?[-$]?[\d.,/]{1,40}\s{0,9}$)|(?<!#)####(?=[^\n#]{1,40}\s{0,9}(?![^]))`,
  "gim",
);
const CORRECT_ANSWER_IS = new RegExp(String.raw`\bbut the (?:correct|right|actual|true) answer${IS}`, "gi");
/** A correction in the last sentence, as in "No wait, it should be 38." */
const CORRECTION = /\b(?:it|that)(?:['’]s| is| should be| must be)(?: actually)?(?= \$?-?\d[^\s]{0,40}\s{0,9}$)/gi;
/** After a heading, "Answer:" may open a whole worked solution. */
const WORKED_SOLUTION = /^[\s*]*(?:(?:First|Let|To|We|Step)\b|1\. [A-Z*])/;
/** Only this many of a phrase's last uses are tried. */
const MAX_PHRASES = 8;

/** The final answer that a model's response states after its thinking, or undefined where it states none. */
export function findAnswer(response: string): string | undefined {
  const { answer } = readThinking(response);
  return statedAnswer(answer.includes("<answer>") ? answer : unwrapAnswer(answer).answer);
}

/** Finds the final answer in a reply that holds no thinking. A box that is cut off or retracted is not an answer. */
export function statedAnswer(reply: string): string | undefined {
  const box = lastBoxes(reply);
  if (hasOpenBox(reply, box?.end ?? 0)) return undefined;
  if (!box) return unboxedAnswer(trimEnding(inAnswerTags(reply) || reply));
  const afterRetraction = textAfterRetraction(reply, box);
  if (afterRetraction !== undefined) return afterPhrase(afterRetraction, FINAL_ANSWER_IS, ANSWER_IS, CORRECTION);
  // A reply may box an intermediate step, or think again, and state another result at the end.
  const rest = reply.slice(box.end);
  const corrected = isDoubted(reply, box) ? afterPhrase(rest, ANSWER_IS, CORRECTION) : undefined;
  const later = afterPhrase(rest, FINAL_ANSWER_IS) ?? corrected ?? afterPhrase(rest, CORRECT_ANSWER_IS);
  return later && /^[-$]?(?:[\d(]|\\[a-z])/.test(later) ? later : box.content;
}

/** Strips a gold answer of any worked solution that leads up to it. */
export function bareGold(gold: string): string {
  return /\\boxed|\\fbox|####|answer is|answer:|答案/i.test(gold) ? (findAnswer(gold) ?? gold) : gold;
}

function inAnswerTags(reply: string): string | undefined {
  const start = reply.lastIndexOf("<answer>");
  if (start < 0) return undefined;
  const end = reply.indexOf("</answer>", start);
  return reply.slice(start + "<answer>".length, end < 0 ? undefined : end).trim();
}

/** Removes endings that would mislead: the "!" of "It is 18!" and the aside in "600 minutes (10 hours)." */
function trimEnding(reply: string): string {
  const ending = reply
    .slice(-100)
    .replace(/(?<=[a-z]{2}:? \*{0,2}\$?\d[\d,.]*\*{0,2})!$/, ".")
    .replace(
      /(?<=\d%?(?: [a-z]+){0,3}) \((?!or\b|maybe|perhaps|possibly)(?:[a-z]+ ){0,3}[\d.,]+(?: [a-z]{2,}){1,3}\)(?=\.?$)/,
      "",
    )
    .replace(/(?<=\d%?(?: [a-z]+){0,3}) \((?:since|because|out of) [^()]*\)(?=\.?$)/, "");
  return reply.slice(0, -100) + ending;
}

function unboxedAnswer(reply: string): string | undefined {
  const stated = afterPhrase(reply, FINAL_ANSWER_IS, ANSWER_IS);
  if (stated) return stated;
  if (/^-?\d+$/.test(reply)) return reply;
  if (reply.length <= WINDOW_CHARS && isBareAnswer(reply)) return stripDelimiters(reply);
  if (/^(?:\([A-J]\)|[A-J][.):])\s/.test(reply)) return readChoice(reply.slice(0, WINDOW_CHARS)) ?? lastValue(reply);
  return lastValue(reply) ?? /^(yes|no|true|false)[,.!]/i.exec(reply)?.[1];
}

/** Returns the answer after the last use of a phrase that is followed by one. The phrases are tried in order. */
function afterPhrase(reply: string, ...phrases: RegExp[]): string | undefined {
  for (const phrase of phrases) {
    const ends = Array.from(reply.matchAll(phrase), (match) => match.index + match[0].length);
    for (const end of ends.slice(-MAX_PHRASES).reverse()) {
      const rest = reply.slice(end, end + WINDOW_CHARS);
      const answer = WORKED_SOLUTION.test(rest) ? undefined : leadingAnswer(rest);
      if (answer) return answer;
    }
  }
  return undefined;
}
