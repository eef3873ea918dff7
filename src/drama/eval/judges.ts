import type { AskModel, ModelQuery } from "../../jobs/calls/model-query.js";
import type { Message } from "../../models/chat.js";
import { RecapkitError, RowError } from "../../support/errors.js";
import { escapeSpecialTokens, excerpt } from "../../support/text.js";
import type { Scorer } from "../graph/align/scorer.js";
import { type Judge, judgeQuery } from "../reward/judge/model-judge.js";
import { parseGrade, parseVerdict } from "../reward/judge/verdicts.js";
import type { Prediction, Question } from "./question.js";

/** The name under which reports list the built-in judge. */
export const BUILT_IN = "built-in";
const REPLY_TOKENS = 80;

export interface JudgeModel {
  model: string;
  prompts: { OE: string; SUMMARY: string };
}

/** Builds a judge's request. The layout is the SAGA paper's, so that copies of its prompts work unchanged. */
export function paperJudgeQuery(judge: JudgeModel, question: Question, answer: string): ModelQuery<number> {
  const { model, prompts } = judge;
  const sections = (parts: Record<string, string | undefined>): string =>
    Object.entries(parts)
      .flatMap(([label, text]) => (text === undefined ? [] : [`**${label}**\n${escapeSpecialTokens(text)}`]))
      .join("\n\n");
  if (question.type === "SUMMARY") {
    const material = { "Video Caption": question.caption ?? question.answer, "Model-Generated Summary": answer };
    const instructions: Message = { role: "system", content: prompts.SUMMARY };
    return judgeQuery("SUMMARY", model, [instructions, { role: "user", content: sections(material) }], REPLY_TOKENS);
  }
  const material = {
    "Video Caption": question.caption,
    Question: question.question,
    "Ground Truth": question.answer,
    Prediction: answer,
  };
  return judgeQuery("OE", model, [{ role: "user", content: `${prompts.OE}\n\n${sections(material)}` }], REPLY_TOKENS);
}

/** A judge that asks a hosted model, as the paper does. */
export function paperJudge(judge: JudgeModel, question: Question, ask: AskModel): Judge {
  return async ({ answer }) => {
    try {
      return await ask(paperJudgeQuery(judge, question, answer));
    } catch (error) {
      if (!(error instanceof RecapkitError) || error.code === "interrupted") throw error;
      const hint =
        "This was the judge, whose flags are --judge-model, --judge-url and --judge-key. Generations are kept.";
      throw new RecapkitError(error.code, `${error.message}\n${hint}`);
    }
  };
}

/** A judge that replays the verdict that SAGA's judge script saved. */
export function savedJudge({ reply }: NonNullable<Prediction["judged"]>): Judge {
  return async ({ type }) => {
    try {
      return (type === "OE" ? parseVerdict : parseGrade)(reply);
    } catch {
      throw new RowError("not_judged", `Its saved verdict is "${excerpt(reply)}". Judge it with --judge-model.`);
    }
  };
}

/** The built-in judge. For a summary, its score of 0 to 1 becomes 0.1 to 1, which is a grade of 1 to 10 over 10. */
export function builtinGrader(scorer: Scorer): Judge {
  return async (judged) => {
    const score = await (await import("../reward/judge/builtin-judge.js")).builtinJudge(scorer)(judged);
    return judged.type === "SUMMARY" ? 0.1 + 0.9 * score : score;
  };
}
