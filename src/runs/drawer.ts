import { CallError, type ChatReply, type ChatRequest, type HeldCache } from "../models/chat.js";
import { type Fault, RowError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import { plural } from "../support/text.js";
import type { ModelSettings } from "./model-options.js";
import { type CallServices, endingFault, rowErrorOf } from "./paid-call.js";

export const GENERATE = "generate";

/** One sample of the model under test. Whatever it wrote is the result, even if it was cut off. */
export interface Generation {
  /** With its thinking. */
  response: string;
  isCutOff: boolean;
  /** The server's own counts, if it gives them. */
  tokens?: { prompt: number; completion: number };
  cache?: HeldCache;
}

export interface Order {
  /** Stands for `prepare`'s result, and tells apart repeats. With the model and the rest, it names the stored reply. */
  identity: unknown;
  /** Called only if no reply is stored, since it may decode a video. `promptTokens` is an estimate. */
  prepare(): Promise<Pick<ChatRequest, "messages" | "extra"> & { promptTokens: number }>;
  maxTokens: number;
}

/** Gives a generation, stored or fresh, or throws a `RowError` once retries are spent. */
export type Draw = (order: Order) => Promise<Generation>;

/** How much of its limit a generation is taken to use, for estimates. */
export function likelyTokens(maxTokens: number): number {
  return Math.ceil(maxTokens / 3);
}

export function drawer({ model, retries }: ModelSettings & { model: string }, services: CallServices): Draw {
  const generate = async (key: string, { prepare, maxTokens }: Order): Promise<Generation> => {
    const stored = await services.cache.reply(key);
    if (stored !== undefined) return JSON.parse(stored);

    const { promptTokens, ...asked } = await prepare();
    const call = {
      ...{ key, stage: GENERATE, request: { ...asked, model, maxTokens } },
      ...{ promptTokens, replyTokens: likelyTokens(maxTokens) },
    };
    for (let tries = 1; ; tries++) {
      const { outcome } = await services
        .call({ ...call, tries }, (reply) => {
          const outcome = outcomeOf(reply);
          return { outcome, kept: "cause" in outcome ? undefined : { key, text: JSON.stringify(outcome) } };
        })
        .catch((error) => {
          if (!(error instanceof CallError)) throw error;
          const remedy = error.kind === "too_long" ? " (lower --max-tokens, or give the server a longer context)" : "";
          throw rowErrorOf(error, GENERATE, model, remedy);
        });
      if (!("cause" in outcome)) return outcome;
      if (tries > retries)
        throw new RowError(outcome.cause, `${GENERATE} (${model}), ${plural(tries, "attempt")}: ${outcome.message}`);
    }
  };
  return (order) => {
    const key = hashOf([GENERATE, model, order.maxTokens, order.identity]);
    return services.cache.exclusively?.(key, () => generate(key, order)) ?? generate(key, order);
  };
}

function outcomeOf(reply: ChatReply): Generation | Fault {
  const { whole, ending, usage, cache } = reply;
  const isCutOff = ending === "cut_off";
  const fault = isCutOff ? undefined : endingFault(reply);
  // Some gateways fill in zeros.
  const tokens = usage?.prompt ? { prompt: usage.prompt, completion: usage.completion } : undefined;
  return fault ?? { response: whole, isCutOff, tokens, cache };
}
