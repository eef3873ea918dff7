import type { Ask } from "../../../jobs/calls/question.js";
import { loadPrompt } from "../../../models/prompts.js";
import { roughTokens } from "../../../models/tokenizer.js";
import { defused } from "../../../support/text.js";
import { parseGrade, parseVerdict } from "./verdicts.js";

export interface Case {
  type: "OE" | "SUMMARY";
  question: string | undefined;
  reference: string;
  answer: string;
}

/** Gives a mark from 0 to 1, or throws. */
export type Judge = (judged: Case, signal?: AbortSignal) => Promise<number>;

const VERDICT_TOKENS = 20;

/** Instructions go in the system turn, and the rollout's words as a JSON string, which they cannot break out of. */
export function modelJudge(model: string, ask: Ask, own: { answerPrompt?: string; summaryPrompt?: string }): Judge {
  const prompts = {
    OE: loadPrompt("drama/judge-answer", "--answer-prompt", own.answerPrompt),
    SUMMARY: loadPrompt("drama/judge-summary", "--summary-prompt", own.summaryPrompt),
  };
  return ({ type, question, reference, answer }, signal) => {
    const material =
      type === "OE"
        ? { question, reference_answer: reference, answer_to_check: answer }
        : { reference_synopsis: reference, synopsis_to_grade: answer };
    const content = defused(JSON.stringify(material, null, 1));
    return ask({
      stage: type === "OE" ? "judge_answer" : "judge_summary",
      model,
      messages: [
        { role: "system", content: prompts[type] },
        { role: "user", content },
      ],
      promptTokens: roughTokens(prompts[type] + content),
      replyTokens: VERDICT_TOKENS,
      isDivisible: false,
      signal,
      parse: type === "OE" ? parseVerdict : parseGrade,
    });
  };
}
