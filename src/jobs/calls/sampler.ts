import {
  CallError,
  type ChatReply,
  type ChatRequest,
  END_TOKENS,
  type HeldCache,
  VIDEO_REFUSED,
} from "../../models/chat.js";
import type { Server } from "../../models/server.js";
import { type Fault, RecapkitError, RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { plural } from "../../support/text.js";
import type { ModelSettings } from "../model-options.js";
import { type CallServices, endingFault, errorOf, type OnServer, redrawsOf } from "./model-call.js";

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

export interface SampleRequest {
  /** Stands for `prepare`'s result, and tells apart repeats. With the model and the rest, it names the stored reply. */
  identity: unknown;
  /** Called only if no reply is stored, since it may decode a video. `promptTokens` is an estimate. */
  prepare(): Promise<Pick<ChatRequest, "messages" | "extra" | "defaults"> & { promptTokens: number }>;
  maxTokens: number;
  /** The fault of a generation that must not count, such as one whose frames never arrived. */
  faultOf?(generation: Generation): Fault | undefined;
}

/** Gives a generation, stored or fresh, or throws a `RowError` once retries are spent. */
export type Sampler = (order: SampleRequest) => Promise<Generation>;

/** How much of its limit a generation is taken to use, for estimates. */
export function likelyTokens(maxTokens: number): number {
  return Math.ceil(maxTokens / 3);
}

/** Whether the server gave nothing, as opposed to a model that chose to say nothing. Version 1 stored such replies. */
export function isBlank({ response, isCutOff, tokens }: Generation): boolean {
  return response === "" && !isCutOff && !(tokens && tokens.completion > 0 && tokens.completion <= END_TOKENS);
}

export function createSampler(
  { model, retries }: ModelSettings & { model: string },
  services: CallServices,
): (order: SampleRequest, onServer: OnServer) => Promise<Generation> {
  const generate = async (
    key: string,
    { prepare, maxTokens, faultOf }: SampleRequest,
  ): Promise<[Generation, Server?]> => {
    const stored = await services.cache.reply(key);
    const earlier: Generation | undefined = stored && JSON.parse(stored.text);
    if (earlier && !isBlank(earlier) && !faultOf?.(earlier)) return [earlier, stored?.server];

    const { promptTokens, ...asked } = await prepare();
    const call = {
      key,
      stage: GENERATE,
      request: { ...asked, model, maxTokens },
      promptTokens,
      replyTokens: likelyTokens(maxTokens),
    };
    for (let tries = 1; ; tries++) {
      const { outcome, kept } = await services
        .call({ ...call, tries }, (reply) => {
          const read = outcomeOf(reply);
          const outcome = "cause" in read ? read : (faultOf?.(read) ?? read);
          const { server } = reply;
          return { outcome, kept: "cause" in outcome ? undefined : { key, text: JSON.stringify(outcome), server } };
        })
        .catch((error) => {
          if (!(error instanceof CallError)) throw error;
          const remedy = error.kind === "too_long" ? " (lower --max-tokens, or give the server a longer context)" : "";
          throw errorOf(error, GENERATE, model, remedy);
        });
      if (!("cause" in outcome)) return [outcome, kept?.server];
      if (outcome.cause === VIDEO_REFUSED) throw new RecapkitError(VIDEO_REFUSED, outcome.message);
      if (tries > retries)
        throw new RowError(outcome.cause, `${GENERATE} (${model}), ${plural(tries, "attempt")}: ${outcome.message}`);
    }
  };
  return async (order, onServer) => {
    const key = hashOf([GENERATE, model, order.maxTokens, order.identity, ...redrawsOf(services, model)]);
    const work = (): ReturnType<typeof generate> => generate(key, order);
    const [generation, server] = await (services.cache.exclusively?.(key, work) ?? work());
    if (server) onServer(server);
    return generation;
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
