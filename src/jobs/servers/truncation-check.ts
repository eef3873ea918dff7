import pLimit from "p-limit";
import { CallError, type ChatRequest, type Message } from "../../models/chat.js";
import { countFrames } from "../../models/frames.js";
import type { ModelCall } from "../calls/model-call.js";

/** Prompts up to this many tokens fit in any context, and are never checked. */
const MIN_CONTEXT_TOKENS = 400;
/** A server's count below this share of ours is suspect. If its tokenizer is just more efficient, one probe shows that. */
const SUSPECT_RATIO = 0.9;
/** Some gateways estimate tokens this way, in any language. */
const CHARS_PER_TOKEN = 4;
const PADDING = { share: 0.05, minChars: 200 };
const NEVER_TRUNCATES = { size: Number.POSITIVE_INFINITY, serverTokens: Number.POSITIVE_INFINITY };

/** Sends a request only to learn the server's count of its prompt tokens. */
export type Probe = (request: ChatRequest, promptTokens: number) => Promise<number | undefined>;

/**
 * Detects a server that silently truncates long prompts, as Ollama does. Its token count alone proves nothing, since its
 * tokenizer differs from ours. So a suspect prompt is sent again with padding: if it was not truncated, the count grows.
 * Here `size` is always our count of a prompt, and `serverTokens` the server's.
 */
export class TruncationCheck {
  /** The largest prompt known to arrive intact, and the smallest known to be truncated. */
  private intact = { size: 0, serverTokens: 0 };
  private truncated: { size: number; serverTokens: number } | undefined;
  /** The prompt with the highest server count so far. The same count for a prompt of another size suggests a cap. */
  private highest = { size: 0, serverTokens: 0 };
  private readonly serially = pLimit(1);

  /** Throws for a prompt that is known to be too long, which saves the call. */
  requireFits({ promptTokens }: ModelCall): void {
    if (this.truncated && promptTokens >= this.truncated.size) throw truncationError(this.truncated.serverTokens);
  }

  isSuspect({ request, promptTokens: size }: ModelCall, serverTokens: number): boolean {
    const isAtCeiling = serverTokens === this.highest.serverTokens && Math.abs(size / this.highest.size - 1) > 0.02;
    if (serverTokens > this.highest.serverTokens) this.highest = { size, serverTokens };
    if (serverTokens === 0 || this.isKnownIntact(size, serverTokens)) return false;
    // A truncated prompt has the length of the context, which is a round number. Ollama's count is off by up to two.
    const isRound = (serverTokens + 2) % 1024 <= 4 || serverTokens % 512 === 0 || serverTokens % 500 === 0;
    const vsCharEstimate = serverTokens / (countChars(request.messages) / CHARS_PER_TOKEN);
    // Our count for images is only a guess, so with images any high count is plausible.
    const matchesCharEstimate =
      vsCharEstimate >= SUSPECT_RATIO && (vsCharEstimate <= 1 / SUSPECT_RATIO || countFrames(request.messages) > 0);
    const isLow = serverTokens < SUSPECT_RATIO * size && !matchesCharEstimate;
    return isAtCeiling || isRound || isLow || serverTokens === this.truncated?.serverTokens;
  }

  /** Throws a `CallError` if the prompt was truncated. Probes run one at a time, since one may answer for the others. */
  verify(call: ModelCall, serverTokens: number, probe: Probe): Promise<void> {
    return this.serially(async () => {
      const size = call.promptTokens;
      if (this.isKnownIntact(size, serverTokens)) return;
      if (serverTokens !== this.truncated?.serverTokens && (await this.probeIsIntact(call, serverTokens, probe)))
        return;
      this.truncated = { size: Math.min(size, this.truncated?.size ?? size), serverTokens };
      throw truncationError(serverTokens);
    });
  }

  private isKnownIntact(size: number, serverTokens: number): boolean {
    const { intact, truncated } = this;
    if (size <= MIN_CONTEXT_TOKENS) return true;
    return size <= intact.size && serverTokens < intact.serverTokens && serverTokens !== truncated?.serverTokens;
  }

  private async probeIsIntact(call: ModelCall, serverTokens: number, probe: Probe): Promise<boolean> {
    const { request, promptTokens } = call;
    const { messages } = request;
    const last = messages[messages.length - 1];
    const chars = countChars(messages);
    // Padding with the prompt's own text keeps its ratio of tokens to characters.
    const padding = last.content.slice(0, Math.max(PADDING.minChars, chars * PADDING.share)).toWellFormed();
    const padded = [...messages.slice(0, -1), { ...last, content: `${padding}\n${last.content}` }];
    const paddedTokens = await probe({ ...request, messages: padded }, promptTokens).catch((error) => {
      if (error instanceof CallError && error.kind === "too_long") return undefined;
      throw error;
    });
    // With no count, the server either rejects long prompts or is OpenAI, out of output tokens. Neither one truncates.
    if (paddedTokens === undefined) {
      this.intact = NEVER_TRUNCATES;
      return true;
    }
    const textTokens = countFrames(messages) > 0 ? chars / CHARS_PER_TOKEN : serverTokens;
    // The prompt was intact if the count grew by over a third of the padding's expected tokens.
    if (paddedTokens - serverTokens > (textTokens * padding.length) / chars / 3) {
      const size = Math.max(this.intact.size, promptTokens);
      this.intact = { size, serverTokens: Math.max(this.intact.serverTokens, paddedTokens) };
      return true;
    }
    const oneWordTokens = await probeOneWord(request, probe);
    if (oneWordTokens === serverTokens) this.intact = NEVER_TRUNCATES;
    return oneWordTokens === serverTokens;
  }
}

/** Probes with a one-word prompt. A server that gives it the same count as a long prompt invents its counts. */
export function probeOneWord(request: ChatRequest, probe: Probe): Promise<number | undefined> {
  return probe({ ...request, messages: [{ role: "user", content: "Hello." }] }, 2);
}

function countChars(messages: readonly Message[]): number {
  return messages.reduce((total, { content }) => total + content.length, 0);
}

function truncationError(serverTokens: number): CallError {
  const remedy = "Give it a longer context, as Ollama's OLLAMA_CONTEXT_LENGTH does.";
  return new CallError("prompt_cut", `the server cuts the prompt to ${serverTokens} tokens, with no error. ${remedy}`);
}
