import { countTokens } from "../../models/tokenizer.js";
import { SAMPLING } from "../task/limits.js";

/** This is Qwen2.5-VL's figure. It is an upper bound for Qwen3-VL, whose tokens cover 32 by 32 pixels. */
const PIXELS_PER_TOKEN = 28 * 28;
const FRAMES_PER_PATCH = 2;
const MIN_FRAMES = 4;
/** The chat template's role and video markers. */
const TEMPLATE_TOKENS = 24;

export interface TokenCost {
  video_tokens: number;
  /** For RL, this includes the room for a rollout. */
  text_tokens: number;
}

export function totalTokens(cost: TokenCost): number {
  return cost.video_tokens + cost.text_tokens;
}

/** Qwen-VL's tokens for a clip at the largest frame size. With no length, it assumes the most frames. */
export function videoTokens(seconds = Number.POSITIVE_INFINITY): number {
  const frames = Math.min(Math.max(seconds * SAMPLING.fps, MIN_FRAMES), SAMPLING.maxFrames);
  return Math.ceil(frames / FRAMES_PER_PATCH) * Math.floor(SAMPLING.maxPixels / PIXELS_PER_TOKEN);
}

export function systemTokens(system: string): number {
  return countTokens(system) + TEMPLATE_TOKENS;
}
