import {
  CallError,
  type ChatReply,
  type ChatRequest,
  END_TOKENS,
  type KvCacheUsage,
  VIDEO_REFUSED,
} from "../../models/chat.js";
import type { Server } from "../../models/server.js";
import { type Fault, RecapkitError, RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { plural } from "../../support/text.js";
import { type CallServices, cacheVersionSuffix, findEndingFault, type OnServer, toJobError } from "./model-call.js";

export const GENERATE_STAGE = "generate";

/** One sample of the model under test. Whatever it wrote is the result, even if it was cut off. */
export interface Generation {
  /** The whole text, including the model's thinking. */
  response: string;
  isCutOff: boolean;
  /** The server's own counts, if it gives them. */
  tokens?: { prompt: number; completion: number };
  /** How much KV cache the generation used, if the server reports it. */
  cache?: KvCacheUsage;
  /** How a local model was set up. It is stored with each reply, since a rerun may never load the model. */
  setup?: object;
}

export interface SampleRequest {
  /** Plain data that determines the prompt and the sample number. It goes into the cache key in place of the prompt. */
  identity: unknown;
  /** Builds the prompt. It is called only on a cache miss, since it may decode a video. `promptTokens` is an estimate. */
  prepare(): Promise<Pick<ChatRequest, "messages" | "extra" | "defaults"> & { promptTokens: number }>;
  maxTokens: number;
  /** Returns a fault for a generation that must be rejected, such as one whose frames never reached the model. */
  findFault?(generation: Generation): Fault | undefined;
}

/** Returns a generation from the cache or the model, or throws a `RowError` when retries run out. */
export type Sampler = (sample: SampleRequest) => Promise<Generation>;

/** The length assumed for a generation in cost estimates. */
export function expectedOutputTokens(maxTokens: number): number {
  return Math.ceil(maxTokens / 3);
}

/** Whether the server sent nothing, unlike a model that stopped at once. The first release cached such replies. */
export function isEmptyGeneration({ response, isCutOff, tokens }: Generation): boolean {
  return response === "" && !isCutOff && !(tokens && tokens.completion > 0 && tokens.completion <= END_TOKENS);
}

export function createSampler(model: string, retries: number, services: CallServices) {
  const generate = async (key: string, sample: SampleRequest): Promise<[Generation, Server?]> => {
    const { maxTokens } = sample;
    const stored = await services.cache.getReply(key);
    const cached: Generation | undefined = stored && JSON.parse(stored.text);
    if (cached && !isEmptyGeneration(cached) && !sample.findFault?.(cached)) return [cached, stored?.server];

    const { promptTokens, ...prompt } = await sample.prepare();
    const request = { ...prompt, model, maxTokens };
    const call = { key, stage: GENERATE_STAGE, request, promptTokens, replyTokens: expectedOutputTokens(maxTokens) };
    for (let tries = 1; ; tries++) {
      const { outcome, toCache } = await services
        .call({ ...call, tries }, (reply) => {
          const generation = toGeneration(reply);
          const outcome = "cause" in generation ? generation : (sample.findFault?.(generation) ?? generation);
          const { server } = reply;
          return { outcome, toCache: "cause" in outcome ? undefined : { key, text: JSON.stringify(outcome), server } };
        })
        .catch((error) => {
          if (!(error instanceof CallError)) throw error;
          const remedy =
            error.kind === "too_long"
              ? " (give the server a longer context, or lower --max-tokens if it counts those too)"
              : "";
          throw toJobError(error, GENERATE_STAGE, model, remedy);
        });
      if (!("cause" in outcome)) return [outcome, toCache?.server];
      const { cause, message } = outcome;
      if (cause === VIDEO_REFUSED) throw new RecapkitError(VIDEO_REFUSED, message);
      if (tries > retries)
        throw new RowError(cause, `${GENERATE_STAGE} (${model}), ${plural(tries, "attempt")}: ${message}`);
    }
  };
  return async (sample: SampleRequest, onServer: OnServer): Promise<Generation> => {
    const { maxTokens, identity } = sample;
    const key = hashOf([GENERATE_STAGE, model, maxTokens, identity, ...cacheVersionSuffix(services, model)]);
    const work = (): ReturnType<typeof generate> => generate(key, sample);
    const [generation, server] = await (services.cache.withLock?.(key, work) ?? work());
    if (server) onServer(server);
    return generation;
  };
}

function toGeneration(reply: ChatReply): Generation | Fault {
  const { whole, ending, usage, cache, setup } = reply;
  const isCutOff = ending === "cut_off";
  const fault = isCutOff ? undefined : findEndingFault(reply);
  // Some gateways report zeros instead of real counts.
  const tokens = usage?.prompt ? { prompt: usage.prompt, completion: usage.completion } : undefined;
  return fault ?? { response: whole, isCutOff, tokens, cache, ...(setup && { setup }) };
}
