import { LETTERS, lettered } from "../../../evaluation/answers/candidates.js";
import { readChoice } from "../../../evaluation/answers/choice.js";
import type { Ask } from "../../../jobs/calls/question.js";
import { hashOf } from "../../../support/hash.js";
import { modelJudge } from "../../reward/judge/model-judge.js";
import { badReply, numberedBlocks, taggedBlocks, yesOrNo } from "../../task/tags.js";
import type { Drafted } from "./questions.js";
import { questionFor, type Storyteller } from "./storyteller.js";

export type Drop = "unsupported" | "guessable";

/** Luck picks the right option once in four, but in all of these orders only once in 64. */
const BLIND_TRIES = 3;

/** The options with the right one at `place`. The wrong ones are in an order of their own, not the writer's. */
export function arranged({ question, right, wrong }: Drafted, place: number): { options: string[]; letter: string } {
  const shuffled = wrong
    .map((text) => [hashOf([question, text, place]), text])
    .sort()
    .map(([, text]) => text);
  return { options: lettered([...shuffled.slice(0, place), right, ...shuffled.slice(place)]), letter: LETTERS[place] };
}

function placeFor({ question, wrong }: Drafted, turn: number): number {
  return (Number.parseInt(hashOf(question).slice(0, 6), 16) + turn) % (wrong.length + 1);
}

/** Why each question should be dropped, if it should. */
export async function screenQuestions(
  caption: string,
  questions: readonly Drafted[],
  teller: Storyteller,
  ask: Ask,
): Promise<(Drop | undefined)[]> {
  const supported = await checkSupport(caption, questions, teller, ask);
  // Side by side, since in batches each call that waits for another takes a round.
  const drops = questions.map(
    async (drafted, at): Promise<Drop | undefined> =>
      !supported[at] ? "unsupported" : (await isGuessable(drafted, teller, ask)) ? "guessable" : undefined,
  );
  // Replies on their way are paid for, so an error waits until they are stored.
  await Promise.allSettled(drops);
  return Promise.all(drops);
}

/** The checker is not told which option is meant, so it must find it in the caption. */
function checkSupport(
  caption: string,
  questions: readonly Drafted[],
  teller: Storyteller,
  ask: Ask,
): Promise<boolean[]> {
  const shown = questions.map((drafted) =>
    drafted.wrong.length > 0 ? arranged(drafted, placeFor(drafted, 0)) : undefined,
  );
  const texts = questions.map(({ number, question, right }, at) => {
    const answers = shown[at]?.options.join("\n") ?? `Proposed answer: ${right}`;
    return `<question n="${number}">\n${question}\n${answers}\n</question>`;
  });
  const numbers = questions.map(({ number }) => number);
  const parse = (reply: string): boolean[] =>
    numberedBlocks(reply, "verdict", numbers).map(({ text }, at) => {
      const [choices, where] = [shown[at], `verdict ${questions[at].number}`];
      if (!choices) return yesOrNo(text.replace(/^none$/i, "no"), where);
      const letter = /^\W*none\b/i.test(text) ? "" : readChoice(text, choices.options);
      if (letter === undefined) throw badReply(`${where} must hold one letter, or NONE.`);
      return letter === choices.letter;
    });
  return ask(questionFor("support", teller, { caption, questions: texts.join("\n") }, parse));
}

/** Each question is asked alone, since one would give away another. A reply that makes no guess is not right. */
async function isGuessable(drafted: Drafted, teller: Storyteller, ask: Ask): Promise<boolean> {
  const { question, right, wrong } = drafted;
  const guess = (lines: string[]): Promise<string> =>
    ask(questionFor("blind", teller, { question: lines.join("\n") }, parseGuess));
  if (wrong.length === 0) {
    const judge = modelJudge(teller.textModel, ask, {});
    return (await judge({ type: "OE", question, reference: right, answer: await guess([question]) })) === 1;
  }
  for (let turn = 1; turn <= BLIND_TRIES; turn++) {
    const { options, letter } = arranged(drafted, placeFor(drafted, turn));
    if (readChoice(await guess([question, ...options]), options) !== letter) return false;
  }
  return true;
}

function parseGuess(reply: string): string {
  const text = (taggedBlocks(reply, "answer").at(-1)?.text ?? reply).trim();
  if (text === "") throw badReply("it is empty.");
  return text;
}
