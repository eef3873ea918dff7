import type { Room } from "./windows.js";

export const PROMPT_NAMES = ["system", "score", "compress", "judge", "rewrite"] as const;

export type Stage = "score" | "compress" | "judge" | "rewrite";

/** How the hosted stages run. */
export interface ModelConfig extends Room {
  /** With no model for `score`, the built-in scorer runs. */
  models: Record<Exclude<Stage, "score">, string> & { score?: string };
  prompts: Record<(typeof PROMPT_NAMES)[number], string>;
  scoringPasses: number;
  judge: "all" | "flagged" | "none";
  maxRewrites: number;
  scoreThreshold: number;
  rejectBelow: number;
}
