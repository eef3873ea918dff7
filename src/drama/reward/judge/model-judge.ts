import type { AskModel, ModelQuery } from "../../../jobs/calls/model-query.js";
import type { Message } from "../../../models/chat.js";
import { loadPrompt } from "../../../models/prompts.js";
import { estimateTokens } from "../../../models/tokenizer.js";
import { escapeSpecialTokens } from "../../../support/text.js";
import { parseGrade, parseVerdict } from "./verdicts.js";

export interface JudgeInput {
  type: "OE" | "SUMMARY";
  question: string | undefined;
  reference: string;
  answer: string;
}

/** Scores an open-ended answer (`OE`) or a summary from 0 to 1, or throws. */
export type Judge = (input: JudgeInput, signal?: AbortSignal) => Promise<number>;

const VERDICT_TOKENS = 20;

export function judgeQuery(
  type: JudgeInput["type"],
  model: string,
  messages: Message[],
  replyTokens: number,
): ModelQuery<number> {
  const [stage, parse] = type === "OE" ? ["judge_answer", parseVerdict] : ["judge_summary", parseGrade];
  const promptTokens = estimateTokens(messages.map(({ content }) => content).join(""));
  return { stage, model, messages, promptTokens, replyTokens, isDivisible: false, parse };
}

/** An LLM judge. Instructions go in the system message, and the rollout's text in a JSON string that it cannot escape. */
export function modelJudge(
  model: string,
  ask: AskModel,
  files: { answerPrompt?: string; summaryPrompt?: string },
): Judge {
  const prompts = {
    OE: loadPrompt("drama/judge-answer", "--answer-prompt", files.answerPrompt),
    SUMMARY: loadPrompt("drama/judge-summary", "--summary-prompt", files.summaryPrompt),
  };
  return ({ type, question, reference, answer }, signal) => {
    const fields =
      type === "OE"
        ? { question, reference_answer: reference, answer_to_check: answer }
        : { reference_synopsis: reference, synopsis_to_grade: answer };
    const content = escapeSpecialTokens(JSON.stringify(fields, null, 1));
    const messages: Message[] = [
      { role: "system", content: prompts[type] },
      { role: "user", content },
    ];
    return ask({ ...judgeQuery(type, model, messages, VERDICT_TOKENS), signal });
  };
}
