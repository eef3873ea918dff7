import { fillPrompt, loadPrompt } from "../../models/prompts.js";
import { RecapkitError } from "../../support/errors.js";
import { escapeSpecialTokens } from "../../support/text.js";
import type { Problem, ProblemKind } from "./problem.js";

export interface ProblemPrompts {
  prompts: Record<ProblemKind, string>;
  /** Whether these are recapkit's own prompts. They are skipped for a problem that already asks for `\boxed{}`. */
  areShipped: boolean;
}

/** Loads the shipped prompts, or the `--prompt` file for every kind of problem. */
export function loadProblemPrompts(file: string | undefined): ProblemPrompts {
  const [math, choice, code] = ["math", "choice", "code"].map((kind) =>
    loadPrompt(`memento/eval/${kind}`, "--prompt", file),
  );
  if (math.match(/\{\{\w+\}\}/g)?.every((name) => name === "{{problem}}") !== true)
    throw new RecapkitError(
      "bad_option",
      `--prompt ${file} must hold {{problem}}, and no other name in double braces.`,
    );
  return { prompts: { math, choice, code }, areShipped: file === undefined };
}

export function formatQuestion({ kind, text }: Problem, { prompts, areShipped }: ProblemPrompts): string {
  const problem = escapeSpecialTokens(text);
  return areShipped && text.includes("\\boxed{}") ? problem : fillPrompt(prompts[kind], { problem });
}
