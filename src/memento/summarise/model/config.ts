import type { ContextLimits } from "./windows.js";

/** The model calls: rate places to cut a trace into blocks, summarise each block, grade the summaries, redo weak ones. */
export const STAGES = ["score", "compress", "judge", "rewrite"] as const;
export type Stage = (typeof STAGES)[number];

export const PROMPT_NAMES = ["system", ...STAGES] as const;

/** The settings of the stages that call a model. */
export interface ModelConfig extends ContextLimits {
  /** With no model for `score`, the built-in scorer runs. */
  models: Record<Exclude<Stage, "score">, string> & { score?: string };
  prompts: Record<(typeof PROMPT_NAMES)[number], string>;
  scoringPasses: number;
  /** Which summaries are graded. `flagged` means those that lose a fact that later text needs, or invent a number. */
  judge: "all" | "flagged" | "none";
  maxRewrites: number;
  /** A summary graded below this, out of 10, is rewritten. If it ends below `rejectBelow`, its trace fails. */
  scoreThreshold: number;
  rejectBelow: number;
}
