import type { ShownAlignment } from "../drama/details.js";

/** One sampled rollout of an RL training. */
export interface RolloutDetail {
  step: number;
  question: string;
  options: string[];
  answer: string;
  videoId: string | null;
  /** The reward and its parts, as text. */
  facts: [label: string, value: string][];
  /** Why a part has no score, or scores 0 without being compared. */
  remarks: string[];
  response: string;
  /** Null if the caption was not scored. */
  alignment: ShownAlignment | null;
}
