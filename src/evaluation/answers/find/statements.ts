import { readChoice } from "../choice.js";
import { findUnit, SCALES } from "../units.js";
import type { Span } from "./boxes.js";
import { boldSpans, extendToExpression, mathsSpans, mergeAdjacent, numberSpans, proseWords } from "./values.js";

/** The most characters that are examined at any one place, which keeps the work linear in a reply's length. */
export const WINDOW_CHARS = 2000;

const REFUSAL =
  /\b(?:cannot|can't|unable|unsure|not sure|don't|do not|no idea|sorry|unknown|unclear|let me|let's|hmm|wait|okay)\b|^I\b.|不知道|无法|不确定/i;
const SENTENCE_END = /(?<![ap]\.m|\d!)[.?](?=[\s*]|$)|(?<=[a-z]{2})!|[。！\n]|<\|/;
const EXPLANATION_START =
  /,? \(?(?:because|since|which|as (?!an?\b)|so that|so\b|not\b|but\b(?! (?:maybe|perhaps|it)))|[，,]?因为|(?<=\d) (?:\([a-z]{3,}[ )]|(?:when|for) (?!all|any|every|some))| [-–—] [A-Za-z]{2,} /;
const LINKING_VERB = /\b(?:is|are|be|was|were|equals)\b(?! not\b):?|(?<!不)[是为]/g;
const DENIAL = /(?:\bnot|n't|\bnever|\b(?:more|less|greater|fewer) than|不是|不等于)(?: be| equal(?: to)?)? ?$/i;
/** Words that follow "the answer is" without being one. */
const REMARK_ABOUT_ANSWER =
  /^(?:\w+ly |indeed |still )?(?:(?:in)?correct|right|wrong|consistent|reasonable|unique|clear|valid|as follows|below|above|the (?:same|following)|an? (?:\w+ )?(?:number|integer|fraction)|not\b(?! possible))/i;
const NAMED_VALUES = /^(?:[A-Za-z]{3,20}(?: \d)?: ?(?:[-\d./]{1,20}(?:, ?|,? and |; ?|$)){1,20}){2,20}$/;
const LABELLED_CHOICE = /^(?:\([A-J]\)|[A-J][.):、])(?=\s|\p{Script=Han})/u;

/** Whether a text is an answer with no prose around it: maths with at most a unit, or a few words. */
export function isBareAnswer(text: string): boolean {
  if (!/[\p{L}\p{N}∞∅½-¾]|\{\s?\\?\}/u.test(text) || REFUSAL.test(text)) return false;
  if (/[^\\,;&\s]\s{0,9}\n\s{0,9}[^\\\s]/.test(text) && !text.includes("\\begin")) return false;
  if (NAMED_VALUES.test(text)) return true;
  if (/\\(?:boxed|fbox)/.test(text)) return false;
  const words = proseWords(text);
  if (!/[\d$\\=]/.test(text))
    return words.length <= 3 && !new RegExp(LINKING_VERB).test(text) && !/^(?:He|She|They|You)\b/.test(text);
  if (words.length === 0) return true;
  if (/^[^\d$\\=]{0,200}(?:[A-Za-z]{2}[\s:]|\p{Script=Han})/u.test(text) && !/^\S+\s?[=(]/.test(text)) return false;
  const hasCondition = /\b(?:for (?:all|any|every|some)|where)\b/.exec(text);
  if (hasCondition) return proseWords(text.slice(0, hasCondition.index)).length === 0;
  return words.length <= 3 && !new RegExp(LINKING_VERB).test(text) && !/[.。]\s/.test(text.replace(/[ap]\.m\./g, ""));
}

/** Extracts the answer from the text that follows a phrase such as "the answer is". */
export function leadingAnswer(text: string): string | undefined {
  const rest = text.replace(/^(?:[\s:：]|\*\*(?=[\s:：]))+/, "");
  const maths = mathsSpans(rest);
  const masked = maths.reduce(
    (all, { start, end }) => all.slice(0, start) + "#".repeat(end - start) + all.slice(end),
    rest,
  );
  if (LABELLED_CHOICE.test(rest.replace(/^\*\*/, ""))) return rest.split("\n")[0].replaceAll("**", "").trim();
  const ends = [SENTENCE_END, EXPLANATION_START].map((pattern) => masked.search(pattern)).filter((index) => index > 0);
  const sentence = rest.slice(0, Math.min(rest.length, ...ends)).trim();
  if (REMARK_ABOUT_ANSWER.test(sentence) && !/\d/.test(sentence)) return undefined;
  if (isBareAnswer(sentence) || /^(?:at (?:least|most)|between) /.test(sentence)) return stripDelimiters(sentence);
  const verb = [...masked.slice(0, sentence.length).matchAll(LINKING_VERB)].at(-1);
  const startsWithValue = /^[-\d$\\*(]/.test(sentence);
  const claim = verb && !startsWithValue ? sentence.slice(verb.index + verb[0].length).trim() : sentence;
  if (REMARK_ABOUT_ANSWER.test(claim) && !/\d/.test(claim)) return undefined;
  if (isBareAnswer(claim)) return stripDelimiters(claim);
  if (REFUSAL.test(claim)) return undefined;
  for (const findSpans of [boldSpans, mathsSpans, numberSpans]) {
    const spans = mergeAdjacent(claim, findSpans(claim));
    const takesFirstSpan = startsWithValue || (verb && !claim.includes("="));
    const span = takesFirstSpan ? spans[0] : (spans.findLast(({ content }) => content[0] === "$") ?? spans.at(-1));
    if (!span || (startsWithValue && span.start > 2)) continue;
    return valueWithUnit(claim, findSpans === numberSpans ? extendToExpression(claim, span) : span);
  }
  return readChoice(claim);
}

/** Returns a span's value with any unit after it, or undefined if the text negates the value, as in "not 5". */
export function valueWithUnit(text: string, { start, end, content }: Span): string | undefined {
  if (DENIAL.test(text.slice(Math.max(0, start - 30), start))) return undefined;
  const [unit = "", word = ""] =
    /^ ?(?:square |cubic |平方|立方)?([%°]|[ap]\.?m\b|[A-Za-z]+|千米|厘米|分钟|小时|千克|[万亿米元度])(?:\^?[23²³]|(?:\/| per )[a-z]+)?/.exec(
      text.slice(end, end + 40),
    ) ?? [];
  const isUnit = word !== "in" && (findUnit(word) || SCALES.has(word) || /^[ap]\.?m$/.test(word));
  return isUnit ? content + unit.replace(/^[a-z]/i, " $&") : content;
}

/** Removes the quotes, bold marks, maths delimiters and full stop around a whole text. */
export function stripDelimiters(text: string): string {
  const inner = text
    .replace(/[.。]$/, "")
    .replace(/^["“](.*)["”]$/, "$1")
    .replace(/^\*\*|(?<=^[^*]*)\*\*\.?$/, "")
    .replace(/^([^*]*)\*\*(?![\w({-])/, "$1")
    .trim();
  const [span] = mathsSpans(inner);
  return span?.start === 0 && span.end === inner.length ? span.content : inner;
}
