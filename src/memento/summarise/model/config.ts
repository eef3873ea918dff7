import type { ContextLimits } from "./windows.js";

export const STAGES = ["score", "compress", "judge", "rewrite"] as const;
export type Stage = (typeof STAGES)[number];

export const PROMPT_NAMES = ["system", ...STAGES] as const;

/** The settings of the stages that call a model. */
export interface ModelConfig extends ContextLimits {
  /** With no model for `score`, the built-in scorer runs. */
  models: Record<Exclude<Stage, "score">, string> & { score?: string };
  prompts: Record<(typeof PROMPT_NAMES)[number], string>;
  scoringPasses: number;
  judge: "all" | "flagged" | "none";
  maxRewrites: number;
  scoreThreshold: number;
  rejectBelow: number;
}
