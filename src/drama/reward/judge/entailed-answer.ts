import type { Classify, TextPair } from "../../../models/classifier/classify.js";
import { lookUp } from "../../graph/language/lexicon.js";
import { compareNames, parseName } from "../../graph/language/names.js";
import { splitCaption } from "../../graph/language/sentences.js";
import { HAN, normalizeText } from "../../graph/language/words.js";
import type { JudgeInput } from "./model-judge.js";

/** These were chosen on test/judge/tuning.jsonl. A paraphrase often gets under a half, and a wrong answer far less. */
const MIN_ENTAILMENT = 0.25;
const MIN_SHORT_ENTAILMENT = 0.5;
const MIN_CONTRADICTION = 0.7;
/** This bounds the pairs that one answer can cost. A longer answer is wrong, unless the reference is about as long. */
const MAX_EXTRA_ITEMS = 24;
const MAX_NAMES = 20;

const YES_OR_NO = /^(?:(yes|是的?|对的?|有)|no|不是?|没有?|否)(?:[.,!;:。]|$)/i;
const ALTERNATIVE = /\bor\b(?! not\b| so\b)|\band no\b\W*$|或(?!许)|也(?:可能|许)|是.{1,20}还是/i;
const ITEM_BREAK = /,(?!\d)|[;、/&和与]|\band\b/i;
const SHORT_ITEM = /^(?:\p{sc=Han}{1,5}|(?:(?:the|an?) )?[\p{sc=Latin}.'-]+(?: [\p{sc=Latin}.'-]+)?)[.。]?$/iu;
const CAPITALISED = /\p{Lu}\p{Ll}{1,20}(?:[ -]\p{Lu}\p{Ll}{1,20}){0,3}/gu;
const NUMBER = /^-?\d[\d,]*(?:\.\d+)?$/;

/** Whether an open-ended answer entails the reference, without hedging, listing guesses or contradicting it. */
export async function isRightAnswer(input: Omit<JudgeInput, "type">, classify: Classify): Promise<boolean> {
  const [question, reference] = [input.question ?? "", input.reference].map(normalizeText);
  const answer = respellNames(normalizeText(input.answer), reference);
  const shortVerdict = compareShortAnswers(question, reference, answer);
  if (shortVerdict !== undefined) return shortVerdict;

  const sentences = sentencesOf(answer);
  const items = sentences.flatMap(itemsOf);
  if (items.length > 2 * countItems(reference) + MAX_EXTRA_ITEMS) return false;
  // A classifier finds that "Theo or Mara" entails "Theo", so a sentence that does not commit is no evidence.
  const stated = sentences.filter((text) =>
    [ALTERNATIVE, /\?$/].every((cue) => !cue.test(text) || cue.test(reference)),
  );
  if (stated.length === 0) return false;
  const wanted = polarityOf(reference);
  if (wanted !== undefined && polarityOf(stated[0]) !== undefined)
    return items.every((item) => (polarityOf(item) ?? wanted) === wanted);
  const check = { question, reference, classify };
  return (await entails(stated.join(" "), check)) && !(await hasOtherGuesses(sentences, check));
}

interface Check {
  question: string;
  reference: string;
  classify: Classify;
}

/** With the question before both texts, a fragment such as "Theo" reads as a whole statement. */
function inContext(text: string, { question, reference }: Check): TextPair {
  return { premise: `${question} ${text}`.trim(), hypothesis: `${question} ${reference}`.trim() };
}

async function entails(answer: string, check: Check): Promise<boolean> {
  const { question, reference, classify } = check;
  const [{ entailment, contradiction }] = await classify([inContext(answer, check)]);
  const isShort = question !== "" && SHORT_ITEM.test(reference);
  const wanted = isShort ? polarityOf(reference) : undefined;
  if (wanted !== undefined) {
    // A classifier often misses that "she fails to" means no, unless it sees the question as a statement.
    const [asked] = await classify([{ premise: answer, hypothesis: asStatement(question) }]);
    if (asked.entailment >= MIN_SHORT_ENTAILMENT) return wanted;
    const isDenial = asked.contradiction >= MIN_CONTRADICTION;
    return isDenial !== wanted && entailment - contradiction >= MIN_SHORT_ENTAILMENT;
  }
  if (entailment < MIN_ENTAILMENT || entailment <= contradiction) return false;
  if (!isShort) return true;
  // The question outweighs a short reference, and lends a vague answer some entailment. So it is also left out.
  const [alone] = await classify([{ premise: answer, hypothesis: reference }]);
  return (entailment + alone.entailment) / 2 >= MIN_SHORT_ENTAILMENT;
}

/** Whether an answer also has a sentence, or items of a list, that contradict the reference. */
async function hasOtherGuesses(sentences: string[], check: Check): Promise<boolean> {
  const countContradictions = async (texts: string[]): Promise<number> => {
    const inferences = await check.classify(texts.map((text) => inContext(text, check)));
    return inferences.filter(({ contradiction }) => contradiction >= MIN_CONTRADICTION).length;
  };
  const items = sentences.flatMap(itemsOf);
  if (items.length <= countItems(check.reference)) return false;
  if (sentences.length > 1 && (await countContradictions(sentences)) > 0) return true;
  // One odd item may be a detail, unless the answer is nothing but a list. "Theo, the butler" is not a list.
  const isApposition = items.length === 2 && /, \p{Ll}/u.test(sentences[0]);
  const allowed = items.every((item) => SHORT_ITEM.test(item)) && !isApposition ? 0 : 1;
  return items.length > allowed + 1 && (await countContradictions(items)) > allowed;
}

function sentencesOf(text: string): string[] {
  const passages = splitCaption(text);
  return passages.length > 1 ? passages.map((passage) => passage.text) : [text];
}

function countItems(text: string): number {
  return sentencesOf(text).flatMap(itemsOf).length;
}

function itemsOf(sentence: string): string[] {
  return sentence.split(ITEM_BREAK).flatMap((item) => item.trim() || []);
}

function polarityOf(text: string): boolean | undefined {
  const match = YES_OR_NO.exec(text);
  return match ? match[1] !== undefined : undefined;
}

/** Drops an English question's opening auxiliary, or a Chinese one's particle. The classifier forgives the grammar. */
function asStatement(question: string): string {
  return question.replace(/^[a-z]+ |是否|吗?\?$/gi, "");
}

/** Decides between two bare numbers or names, whose spelling misleads a classifier. Otherwise it returns undefined. */
function compareShortAnswers(question: string, reference: string, answer: string): boolean | undefined {
  const texts = [reference, answer].map((text) => text.replace(/[.。]$/, ""));
  if (texts.every((text) => NUMBER.test(text)))
    return new Set(texts.map((text) => Number(text.replaceAll(",", "")))).size === 1;
  // Chinese has no capitals, so only the question can tell that a short answer is a name.
  const mayBeChineseName = question === "" || /谁|名字|\bwho\b|\bname\b/i.test(question);
  const isName = (text: string): boolean =>
    HAN.test(text) ? mayBeChineseName && /^\p{sc=Han}{2,4}$/u.test(text) : namesIn(text)[0] === text;
  if (!texts.every(isName)) return undefined;
  const match = compareNames(parseName(texts[0]), parseName(texts[1]));
  // An answer may give a fuller name than the reference, but not two names in a row.
  const isOneName = texts[1].length <= texts[0].length || /^(?:\p{sc=Han}{3}|\S+ \S+)$/u.test(texts[1]);
  if (match === "same" || (match === "partial" && isOneName)) return true;
  return texts.some((text) => HAN.test(text)) ? undefined : false;
}

/** Runs of capitalised words, of which one at least is not in the dictionary, and none is a word such as "Not". */
function namesIn(text: string): string[] {
  const isName = (run: string): boolean => {
    const tags = run.split(/[ -]/).map((word) => lookUp(word.toLowerCase()).tags);
    return tags.some(({ size }) => size === 0) && !tags.some((found) => found.has("ADV") || found.has("PART"));
  };
  return [...new Set(text.match(CAPITALISED))].filter(isName).slice(0, MAX_NAMES);
}

/** Writes the answer's names as the reference does, since a classifier takes Steven and Stephen for two people. */
function respellNames(answer: string, reference: string): string {
  const known = namesIn(reference).map(parseName);
  const spellings = new Map(
    namesIn(answer).map((text) => {
      const name = parseName(text);
      return [
        text,
        known.find((other) => other.text === text) ?? known.find((other) => compareNames(name, other) === "same"),
      ];
    }),
  );
  return answer.replace(CAPITALISED, (text) => spellings.get(text)?.text ?? text);
}
