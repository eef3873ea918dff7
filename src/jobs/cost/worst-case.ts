import type { Usage } from "../../models/chat.js";
import { countFrames } from "../../models/frames.js";
import type { ModelCall } from "../calls/model-call.js";

/** How far a server's count may exceed ours. Tokenizers that split digits count 50% more, and images vary more. */
const PROMPT_MARGIN = { text: 1.5, frames: 2 };
/** The tokens that a chat template adds. */
const TEMPLATE_TOKENS = 100;

/** Bounds the tokens that a call can use. The bound rises if a model's server counts more, or ignores the output limit. */
export class WorstCaseEstimator {
  /** By model: the highest ratio of its prompt count to ours, and the reply length to assume if it ignored a limit. */
  private readonly observed = new Map<string, { margin: number; longestReply: number }>();

  estimate({ request, promptTokens }: ModelCall): Usage {
    const { margin = 0, longestReply = 0 } = this.observed.get(request.model) ?? {};
    const defaultMargin = PROMPT_MARGIN[countFrames(request.messages) > 0 ? "frames" : "text"];
    const prompt = Math.ceil(promptTokens * Math.max(defaultMargin, margin)) + TEMPLATE_TOKENS;
    return { prompt, cached: 0, completion: Math.max(request.maxTokens, longestReply) };
  }

  observe({ request, promptTokens }: ModelCall, { prompt, completion }: Usage): void {
    const { margin = 0, longestReply = 0 } = this.observed.get(request.model) ?? {};
    this.observed.set(request.model, {
      margin: Math.max(margin, (1.1 * (prompt - TEMPLATE_TOKENS)) / Math.max(1, promptTokens)),
      longestReply: Math.max(longestReply, completion > request.maxTokens ? 2 * completion : 0),
    });
  }
}
