import type { Scorer } from "../../graph/align/scorer.js";
import { isEnglish } from "../../graph/language/is-english.js";
import { isRightAnswer } from "./entailed-answer.js";
import type { Judge } from "./model-judge.js";

/**
 * The judge that runs when no model is given. It checks an open-ended answer (`OE`) with the scorer's classifier, and scores
 * a summary as it would a caption.
 */
export function builtinJudge(scorer: Scorer): Judge {
  return async (input, signal) => {
    const { type, question, reference, answer } = input;
    if (type === "SUMMARY")
      return (await scorer.score({ caption: reference }, { caption: answer }, { profile: "robust", signal })).reward;
    const isAllEnglish = [question ?? "", reference, answer].every(isEnglish);
    return Number(await isRightAnswer(input, (pairs) => scorer.classifier.classify(pairs, signal, isAllEnglish)));
  };
}
