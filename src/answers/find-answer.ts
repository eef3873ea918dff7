import { readChoice } from "./choice.js";
import { lastBoxes } from "./find/boxes.js";
import { isBare, statedFirst, unwrapped, valueAt } from "./find/statements.js";
import { boldSpans, joined, mathsSpans, numberSpans } from "./find/values.js";

const IS = String.raw`\*{0,2}(?: (?:to|for) [^.\n:]{1,40}?)?(?: ?[:：=]| (?:is|are|(?:would|should|must|will) be)\b)`;
const FINAL = new RegExp(
  String.raw`final answers?(?:${IS}|\*{0,2}(?= ?[\n$]))|最终答案\*{0,2}(?:[是为:：]|(?=\n))`,
  "gi",
);
const STATED = new RegExp(
  String.raw`\banswers?${IS}|(?<=^|[*#] ?)answer\*{0,2}(?=\n)|(?:correct|right|best) (?:option|choice)${IS}|答案\*{0,2}(?:应该?|就)?[是为:：选]|答[:：]|故选|^####(?= ?[-$]?[\d.,/]{1,40}\s{0,9}$)|(?<!#)####(?=[^\n#]{1,40}\s{0,9}(?![^]))`,
  "gim",
);
const CONCLUSION = /(?:^|[.\n] ?)(?:Therefore|Thus|So|Hence|In total|In conclusion)\b|所以|因此|综上/g;
const CHOICE_CUE = /\b(?:[Oo]ption|[Cc]hoice|choose|pick|correct)\b|\([A-J]\)|选/;
/** Bounds on what is read closely, which keep the work linear in a reply's length. */
const WINDOW = 2000;
const MOST_PHRASES = 8;

/** The final answer that a reply states, or undefined where it states none. */
export function findAnswer(text: string): string | undefined {
  const reply = afterThinking(text);
  const box = lastBoxes(reply);
  if (box) {
    // A reply may box a step on its way, and state another result at the end.
    const later = afterPhrase(reply.slice(box.end), FINAL);
    return later && /^[-$]?[\d\\(]/.test(later) ? later : box.content;
  }
  const tagged = inAnswerTags(reply);
  if (tagged) return tagged.length <= WINDOW ? (unboxedAnswer(tagged) ?? tagged) : unboxedAnswer(tagged);
  return unboxedAnswer(reply);
}

/** A gold answer without the worked solution that may lead up to it. */
export function bareGold(gold: string): string {
  return /\\boxed|\\fbox|####|answer is|answer:|答案/i.test(gold) ? (findAnswer(gold) ?? gold) : gold;
}

function afterThinking(text: string): string {
  const end = text.lastIndexOf("</think>");
  return (end < 0 ? text : text.slice(end + "</think>".length)).trim();
}

function inAnswerTags(reply: string): string | undefined {
  const start = reply.lastIndexOf("<answer>");
  return start < 0
    ? undefined
    : reply
        .slice(start + "<answer>".length)
        .split("</answer>", 1)[0]
        .trim();
}

function unboxedAnswer(reply: string): string | undefined {
  const stated = afterPhrase(reply, FINAL) ?? afterPhrase(reply, STATED);
  if (stated) return stated;
  if (reply.length <= WINDOW ? isBare(reply) : /^-?\d+$/.test(reply))
    return reply.length <= WINDOW ? unwrapped(reply) : reply;
  if (/^(?:\([A-J]\)|[A-J][.):])\s/.test(reply)) return readChoice(reply.slice(0, WINDOW)) ?? lastValue(reply);
  return lastValue(reply);
}

function afterPhrase(reply: string, phrase: RegExp): string | undefined {
  const ends = Array.from(reply.matchAll(phrase), (match) => match.index + match[0].length);
  for (const end of ends.slice(-MOST_PHRASES).reverse()) {
    const answer = statedFirst(reply.slice(end, end + WINDOW));
    if (answer) return answer;
  }
  return undefined;
}

function lastValue(reply: string): string | undefined {
  const tail = reply.slice(-WINDOW);
  const lastLine = tail.slice(tail.lastIndexOf("\n") + 1);
  const choice = CHOICE_CUE.test(lastLine) && !/[\d$\\]/.test(lastLine) ? readChoice(lastLine) : undefined;
  if (choice) return choice;

  const maths = joined(reply, mathsSpans(reply)).at(-1);
  const after = reply.slice(maths?.end ?? 0);
  const bold = joined(after, boldSpans(after)).at(-1);
  const number = joined(after, numberSpans(after)).at(-1);
  if (bold && !after.slice(bold.end).includes("\n") && (!number || /\d/.test(bold.content))) {
    return statedFirst(valueAt(after, bold) ?? "");
  }
  const conclusion = [...after.slice(-WINDOW).matchAll(CONCLUSION)].at(-1);
  const concluded = conclusion && statedFirst(after.slice(-WINDOW).slice(conclusion.index + conclusion[0].length));
  const isLastSentence =
    conclusion && (!number || number.start >= after.length - conclusion.input.length + conclusion.index);
  if (concluded && isLastSentence && (maths || number ? /\d/.test(concluded) : true)) return concluded;
  if (maths) return valueAt(reply, maths);
  return number && valueAt(after, number);
}
