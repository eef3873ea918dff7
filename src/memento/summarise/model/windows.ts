import { CONTEXT_TOO_SMALL } from "../../../jobs/calls/model-query.js";
import { RowError } from "../../../support/errors.js";
import { sum } from "../../../support/numbers.js";

/** Our token counts differ from the model's, so only this share of its context is used. */
export const CONTEXT_SHARE = 0.8;
const MAX_REPLY_TOKENS = 8000;

export interface ContextLimits {
  contextTokens: number;
  maxOutputTokens?: number;
}

/** The tokens that one item adds to a call. */
export interface TokenCounts {
  promptTokens: number;
  replyTokens: number;
}

/** Groups items, in order, into the fewest windows (one call each) that fit. Every prompt also has `fixedTokens`. */
export function planWindows<Item extends TokenCounts>(
  items: readonly Item[],
  fixedTokens: number,
  limits: ContextLimits,
): Item[][] {
  const maxTotal = limits.contextTokens * CONTEXT_SHARE - fixedTokens;
  const maxReply = limits.maxOutputTokens ? limits.maxOutputTokens / 1.5 : MAX_REPLY_TOKENS;
  const windows: Item[][] = [];
  let [total, reply] = [Number.POSITIVE_INFINITY, 0];
  for (const item of items) {
    total += item.promptTokens + item.replyTokens;
    reply += item.replyTokens;
    if (total > maxTotal || reply > maxReply) {
      windows.push([]);
      [total, reply] = [item.promptTokens + item.replyTokens, item.replyTokens];
    }
    windows[windows.length - 1].push(item);
  }
  return windows;
}

/** Makes one call for each window, and returns the answers in order. A window too long for the server is halved. */
export async function askInWindows<Item extends TokenCounts, Answer>(
  windows: Item[][],
  fixedTokens: number,
  ask: (window: Item[], size: TokenCounts & { isDivisible: boolean }) => Promise<Answer[]>,
): Promise<Answer[]> {
  const answers: Answer[][] = [];
  for (const window of windows) {
    const promptTokens = fixedTokens + sum(window.map((item) => item.promptTokens));
    const replyTokens = sum(window.map((item) => item.replyTokens));
    try {
      answers.push(await ask(window, { promptTokens, replyTokens, isDivisible: window.length > 1 }));
    } catch (error) {
      if (!(error instanceof RowError && error.fault.cause === CONTEXT_TOO_SMALL)) throw error;
      if (window.length === 1) {
        const remedy = "Even one block does not fit: use a larger context, or a lower --mean-block-tokens.";
        throw new RowError(CONTEXT_TOO_SMALL, `${error.message} ${remedy}`);
      }
      const middle = Math.ceil(window.length / 2);
      answers.push(await askInWindows([window.slice(0, middle), window.slice(middle)], fixedTokens, ask));
    }
  }
  return answers.flat();
}

/** Cuts the middle out of a text that is longer than about `maxChars`. */
export function truncateMiddle(text: string, maxChars: number): string {
  if (text.length <= maxChars + 40) return text;
  const [head, tail] = [text.slice(0, Math.ceil(maxChars * 0.55)), text.slice(-Math.floor(maxChars * 0.45))];
  return `${head.replace(/ \S{0,15}$/, "")} [...] ${tail.replace(/^\S{0,15} /, "")}`.toWellFormed();
}
