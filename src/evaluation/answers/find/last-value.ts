import { readChoice } from "../choice.js";
import type { Span } from "./boxes.js";
import { isBareAnswer, leadingAnswer, stripDelimiters, valueWithUnit, WINDOW_CHARS } from "./statements.js";
import { boldSpans, extendToExpression, mathsSpans, mergeAdjacent, numberSpans } from "./values.js";

const CONCLUSION = /(?:^|[.\n]) ?(?:Therefore|Thus|So|Hence|In total|In conclusion)\b|所以|因此|综上/g;
const CHOICE_CUE = /\b(?:[Oo]ption|[Cc]hoice|choose|pick|correct)\b|\([A-J]\)|选/;

/** Guesses the answer of a reply that does not announce one, from the last maths, number or bold text in it. */
export function lastValue(reply: string): string | undefined {
  const tail = reply.slice(-WINDOW_CHARS);
  const closing = answerOnLastLine(tail);
  if (closing) return closing;

  const maths = mergeAdjacent(reply, mathsSpans(reply)).at(-1);
  const after = reply.slice(maths?.end ?? 0);
  const number = mergeAdjacent(after, numberSpans(after)).at(-1);
  const emphasised = (maths && valueAfterSubject(maths, after)) ?? answerInBold(after, number);
  if (emphasised) return emphasised;
  const concluded = answerInConclusion(after, number);
  if (concluded && (/\d/.test(concluded) || !(maths || number))) return concluded;
  // A number wins over an earlier name such as $n$ or $ABC$.
  if (maths && !(number && /^[A-Za-z]{1,5}$/.test(maths.content))) return valueWithUnit(reply, maths);
  if (number) return valueWithUnit(after, extendToExpression(after, number));
  const described = /(?:^|[.\n] ?)The [a-z ]{1,40} (?:is|are) ([^.\n]{1,40})\.?$/.exec(tail);
  return described ? leadingAnswer(described[1]) : undefined;
}

function answerOnLastLine(tail: string): string | undefined {
  const start = tail.lastIndexOf("\n") + 1;
  const line = tail.slice(start);
  // A lone word is an answer only if it came up before, unlike "Done".
  const isValue =
    !/[a-z]{2}/i.test(line) || /^\S*\d\S*$/.test(line) || (/^\w+$/.test(line) && tail.indexOf(line) < start);
  if (tail.endsWith(`\n\n${line}`) && isValue && isBareAnswer(line)) return stripDelimiters(line);
  const named =
    /(?:^|[,.] |\b(?:so|[Tt]hus|[Hh]ence) )([^\s,]+|\$[^$]+\$) is (?:the|our|my) (?:final |correct )?answer/.exec(line);
  if (named && /[\d$]/.test(named[1])) return stripDelimiters(named[1]);
  return CHOICE_CUE.test(line) && !/[\d$\\]/.test(line) ? readChoice(line) : undefined;
}

/** Finds the 7 in "the value of $f(2)$ is 7", where the maths is only the subject. */
function valueAfterSubject(maths: Span, after: string): string | undefined {
  const verb = /^[a-z ]{0,40}?(?: (?:is|are|has|equals)\b|=|[是为])/.exec(after);
  if (!verb || /=|^[-\d.]+$/.test(maths.content)) return undefined;
  const claim = leadingAnswer(after.slice(verb[0].length, WINDOW_CHARS));
  return claim && /\d/.test(claim) ? claim : undefined;
}

function answerInBold(text: string, number: Span | undefined): string | undefined {
  const bold = mergeAdjacent(text, boldSpans(text)).at(-1);
  if (!bold || text.includes("\n", bold.end) || (number && !/\d/.test(bold.content))) return undefined;
  return leadingAnswer(valueWithUnit(text, bold) ?? "");
}

/** Finds the answer in a sentence such as "Therefore, …", unless numbers follow on later lines. */
function answerInConclusion(text: string, number: Span | undefined): string | undefined {
  const offset = Math.max(0, text.length - WINDOW_CHARS);
  const conclusion = [...text.slice(offset).matchAll(CONCLUSION)].at(-1);
  if (!conclusion) return undefined;
  const start = offset + conclusion.index + conclusion[0].length;
  if (number && (number.start < start || /\n|\. /.test(text.slice(start, number.start)))) return undefined;
  return leadingAnswer(text.slice(start));
}
