import pLimit from "p-limit";
import { CallError, type ChatRequest, type Message } from "../../models/chat.js";
import { countFrames } from "../../models/frames.js";
import type { Call } from "../calls/model-call.js";

/** No server has a context so small that it cuts a shorter prompt. */
const SHORTEST_CUT = 400;
/** Of our own count. Tokenizers agree on English, and a thriftier one is cleared by the first probe. */
const LOW_SHARE = 0.9;
/** Some gateways count so, whatever the language. */
const CHARS_A_TOKEN = 4;
const PADDING = { share: 0.05, leastChars: 200 };
const NEVER_CUTS = { size: Number.POSITIVE_INFINITY, counted: Number.POSITIVE_INFINITY };

/** Sends a request for its count of prompt tokens alone. */
export type Probe = (request: ChatRequest, promptTokens: number) => Promise<number | undefined>;

/**
 * Finds out whether a server cut a prompt in silence, as Ollama does. Its count cannot settle that, since its tokenizer is not
 * ours. So a doubtful prompt is sent again, a little longer: if it arrived whole, the count grows. Sizes are in our tokens.
 */
export class PromptCheck {
  /** The largest probe that arrived whole, by our count and the server's. */
  private whole = { size: 0, counted: 0 };
  private cut: { size: number; counted: number } | undefined;
  private highest = { size: 0, counted: 0 };
  private readonly inTurn = pLimit(1);

  /** Spares a call that is known to be too long. */
  requireFits({ promptTokens }: Call): void {
    if (this.cut && promptTokens >= this.cut.size) throw cutError(this.cut.counted);
  }

  isDoubtful({ request, promptTokens: size }: Call, counted: number): boolean {
    const isAtCeiling = counted === this.highest.counted && Math.abs(size / this.highest.size - 1) > 0.02;
    if (counted > this.highest.counted) this.highest = { size, counted };
    if (counted === 0 || this.isCleared(size, counted)) return false;
    // Contexts are round numbers, and Ollama's count is up to two off.
    const isRound = (counted + 2) % 1024 <= 4 || counted % 512 === 0 || counted % 500 === 0;
    const byChars = counted / (charsOf(request.messages) / CHARS_A_TOKEN);
    // Our count of frames is only a guess, so with them no count is too high to be explained.
    const isExplained = byChars >= LOW_SHARE && (byChars <= 1 / LOW_SHARE || countFrames(request.messages) > 0);
    const isLow = counted < LOW_SHARE * size && !isExplained;
    return isAtCeiling || isRound || isLow || counted === this.cut?.counted;
  }

  /** Throws a `CallError` if the prompt was cut. Probes take turns, since one can settle the others. */
  settle(call: Call, counted: number, probe: Probe): Promise<void> {
    return this.inTurn(async () => {
      const size = call.promptTokens;
      if (this.isCleared(size, counted)) return;
      if (counted !== this.cut?.counted && (await this.arrivedWhole(call, counted, probe))) return;
      this.cut = { size: Math.min(size, this.cut?.size ?? size), counted };
      throw cutError(counted);
    });
  }

  private isCleared(size: number, counted: number): boolean {
    const { whole, cut } = this;
    return size <= SHORTEST_CUT || (size <= whole.size && counted < whole.counted && counted !== cut?.counted);
  }

  private async arrivedWhole({ request, promptTokens }: Call, counted: number, probe: Probe): Promise<boolean> {
    const { messages } = request;
    const last = messages[messages.length - 1];
    const chars = charsOf(messages);
    // The prompt's own words, so that they take as many tokens a character as the rest.
    const padding = last.content.slice(0, Math.max(PADDING.leastChars, chars * PADDING.share)).toWellFormed();
    const padded = [...messages.slice(0, -1), { ...last, content: `${padding}\n${last.content}` }];
    const longer = await probe({ ...request, messages: padded }, promptTokens).catch((error) => {
      if (error instanceof CallError && error.kind === "too_long") return undefined;
      throw error;
    });
    // A server that refuses a long prompt cuts none. Nor does OpenAI, which gives no count if thinking takes the whole limit.
    if (longer === undefined) {
      this.whole = NEVER_CUTS;
      return true;
    }
    const textTokens = countFrames(messages) > 0 ? chars / CHARS_A_TOKEN : counted;
    if (longer - counted > (textTokens * padding.length) / chars / 3) {
      this.whole = { size: Math.max(this.whole.size, promptTokens), counted: Math.max(this.whole.counted, longer) };
      return true;
    }
    const shortest = await countOfOneWord(request, probe);
    if (shortest === counted) this.whole = NEVER_CUTS;
    return shortest === counted;
  }
}

/** A server that gives this the same count as a whole prompt makes its counts up, so they say nothing. */
export function countOfOneWord(request: ChatRequest, probe: Probe): Promise<number | undefined> {
  return probe({ ...request, messages: [{ role: "user", content: "Hello." }] }, 2);
}

function charsOf(messages: readonly Message[]): number {
  return messages.reduce((total, { content }) => total + content.length, 0);
}

function cutError(counted: number): CallError {
  const remedy = "Give it a longer context, as Ollama's OLLAMA_CONTEXT_LENGTH does.";
  return new CallError("prompt_cut", `the server cuts the prompt to ${counted} tokens, with no error. ${remedy}`);
}
