import { LETTERS, withLetters } from "../../../evaluation/answers/candidates.js";
import { readChoice } from "../../../evaluation/answers/choice.js";
import { hashOf } from "../../../support/hash.js";
import { modelJudge } from "../../reward/judge/model-judge.js";
import { badReply, findNumberedBlocks, findTaggedBlocks, parseYesNo } from "../../task/tags.js";
import { type AnnotateContext, buildQuery } from "./annotator.js";
import type { DraftQuestion } from "./draft-questions.js";

export type DropReason = "unsupported" | "guessable";

/** A question is guessable if this many shuffles are all answered correctly. By luck, that is 1 in 64. */
const BLIND_TRIES = 3;

/** Letters the options, with the correct one at `position`. The wrong ones are shuffled by hash. */
export function arrangeOptions(
  { question, right, wrong }: DraftQuestion,
  position: number,
): { options: string[]; letter: string } {
  const shuffled = wrong
    .map((text) => [hashOf([question, text, position]), text])
    .sort()
    .map(([, text]) => text);
  return { options: withLetters(shuffled.toSpliced(position, 0, right)), letter: LETTERS[position] };
}

function positionFor({ question, wrong }: DraftQuestion, attempt: number): number {
  return (Number.parseInt(hashOf(question).slice(0, 6), 16) + attempt) % (wrong.length + 1);
}

/** For each question, the reason to drop it: the caption does not support it, or it can be guessed with no video. */
export async function findDropReasons(
  caption: string,
  questions: readonly DraftQuestion[],
  context: AnnotateContext,
): Promise<(DropReason | undefined)[]> {
  const supported = await checkSupport(caption, questions, context);
  // The questions are checked concurrently, since with --batch each dependent call takes another round.
  const drops = questions.map(
    async (draft, at): Promise<DropReason | undefined> =>
      !supported[at] ? "unsupported" : (await isGuessable(draft, context)) ? "guessable" : undefined,
  );
  // Requests in flight are already paid for, so an error is thrown only after their replies are stored.
  await Promise.allSettled(drops);
  return Promise.all(drops);
}

/** Checks that the caption supports each answer. For multiple choice, the model must find the option by itself. */
function checkSupport(
  caption: string,
  questions: readonly DraftQuestion[],
  { annotator, ask }: AnnotateContext,
): Promise<boolean[]> {
  const shown = questions.map((draft) =>
    draft.wrong.length > 0 ? arrangeOptions(draft, positionFor(draft, 0)) : undefined,
  );
  const texts = questions.map(({ number, question, right }, at) => {
    const answers = shown[at]?.options.join("\n") ?? `Proposed answer: ${right}`;
    return `<question n="${number}">\n${question}\n${answers}\n</question>`;
  });
  const numbers = questions.map(({ number }) => number);
  const parse = (reply: string): boolean[] =>
    findNumberedBlocks(reply, "verdict", numbers).map((text, at) => {
      const [choices, where] = [shown[at], `verdict ${questions[at].number}`];
      if (!choices) return parseYesNo(text.replace(/^none$/i, "no"), where);
      const letter = /^\W*none\b/i.test(text) ? "" : readChoice(text, choices.options);
      if (letter === undefined) throw badReply(`${where} must hold one letter, or NONE.`);
      return letter === choices.letter;
    });
  return ask(buildQuery("support", annotator, { caption, questions: texts.join("\n") }, parse));
}

/** Whether a model answers correctly with no video. Each question is asked alone, since one may hint at another. */
async function isGuessable(draft: DraftQuestion, { annotator, ask }: AnnotateContext): Promise<boolean> {
  const { question, right, wrong } = draft;
  const guess = (lines: string[]): Promise<string> =>
    ask(buildQuery("blind", annotator, { question: lines.join("\n") }, parseGuess));
  if (wrong.length === 0) {
    const judge = modelJudge(annotator.textModel, ask, {});
    return (await judge({ type: "OE", question, reference: right, answer: await guess([question]) })) === 1;
  }
  for (let attempt = 1; attempt <= BLIND_TRIES; attempt++) {
    const { options, letter } = arrangeOptions(draft, positionFor(draft, attempt));
    if (readChoice(await guess([question, ...options]), options) !== letter) return false;
  }
  return true;
}

function parseGuess(reply: string): string {
  const text = (findTaggedBlocks(reply, "answer").at(-1) ?? reply).trim();
  if (text === "") throw badReply("it is empty.");
  return text;
}
