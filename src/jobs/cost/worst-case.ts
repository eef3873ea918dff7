import type { Usage } from "../../models/chat.js";
import { countFrames } from "../../models/frames.js";
import type { Call } from "../calls/model-call.js";

/** A tokenizer that counts digits one by one takes up to half as many tokens again as ours. Frames vary more. */
const PROMPT_MARGIN = { text: 1.5, frames: 2 };
/** What a chat template adds. */
const TEMPLATE_TOKENS = 100;

/** The most that a call can use. It rises for a model whose server has shown that it counts more, or ignores the limit. */
export class WorstCase {
  private readonly seen = new Map<string, { margin: number; overrun: number }>();

  of({ request, promptTokens }: Call): Usage {
    const { margin = 0, overrun = 0 } = this.seen.get(request.model) ?? {};
    const usual = PROMPT_MARGIN[countFrames(request.messages) > 0 ? "frames" : "text"];
    const prompt = Math.ceil(promptTokens * Math.max(usual, margin)) + TEMPLATE_TOKENS;
    return { prompt, cached: 0, completion: Math.max(request.maxTokens, overrun) };
  }

  learn({ request, promptTokens }: Call, { prompt, completion }: Usage): void {
    const { margin = 0, overrun = 0 } = this.seen.get(request.model) ?? {};
    this.seen.set(request.model, {
      margin: Math.max(margin, (1.1 * (prompt - TEMPLATE_TOKENS)) / Math.max(1, promptTokens)),
      overrun: Math.max(overrun, completion > request.maxTokens ? 2 * completion : 0),
    });
  }
}
