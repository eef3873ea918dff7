import type { CallBudget } from "../../../jobs/cost/budget.js";
import { type StageUsage, stageUsage } from "../../../jobs/cost/usage.js";
import type { ReplyCache } from "../../../jobs/state/store.js";
import { CallError } from "../../../models/chat.js";
import type { EmbedWrapper } from "../../../models/embeddings/openai-embed.js";
import type { Pricing } from "../../../models/prices.js";
import { describeWeightsChange } from "../../../models/server.js";
import { hashOf } from "../../../support/hash.js";
import { sum } from "../../../support/numbers.js";

export interface EmbeddingBilling {
  cache: ReplyCache;
  budget?: CallBudget;
  price: Pricing;
}

/** The special tokens that a model adds around each text. */
const EXTRA_TOKENS = 2;

export function isPaidModel(model: string, price: Pricing): boolean {
  return (price(model, { prompt: 1e6, cached: 0, completion: 0 }) ?? 0) > 0;
}

/** Bills a hosted embedder like a chat model: each call is reserved against the budget, and each vector is cached. */
export function createEmbeddingPayer({ cache, budget, price }: EmbeddingBilling): EmbedWrapper {
  return async (texts, requestVectors, server) => {
    const { model, address } = server;
    const keyOf = (text: string): string => hashOf(["embedding", model, address, text]);
    const usageFor = (prompt: number): StageUsage => {
      const usage = { prompt, cached: 0, completion: 0 };
      return stageUsage("embed", model, usage, price(model, usage));
    };
    const cached = await Promise.all(texts.map((text) => cache.getReply(keyOf(text))));
    const reusable = cached.map((item) =>
      item?.server && !describeWeightsChange(item.server, server) ? decodeVector(item.text) : undefined,
    );
    const missing = texts.filter((_, at) => !reusable[at]);
    if (missing.length === 0) return reusable as Float32Array[];

    // The worst case, since no tokenizer produces more tokens than bytes.
    const maxTokens = sum(missing.map((text) => Buffer.byteLength(text) + EXTRA_TOKENS));
    const reservation = await budget?.open(usageFor(maxTokens));
    const call = { call: reservation?.id };
    try {
      const { vectors, tokens = maxTokens } = await requestVectors(missing).catch(async (error) => {
        // The failed call cost nothing, so it is recorded as finished with no usage and no reply.
        if (error instanceof CallError && !error.charge) await cache.record(undefined, undefined, call);
        throw error;
      });
      const isUsable = vectors.length === missing.length && vectors.every((item) => item.every(Number.isFinite));
      const fresh = isUsable ? vectors.map((item) => new Float32Array(item)) : [];
      await Promise.all([
        cache.record({ ...usageFor(tokens), unusable_replies: Number(!isUsable) }, undefined, call),
        ...fresh.map((item, at) =>
          cache.record(undefined, { key: keyOf(missing[at]), text: encodeVector(item), server }),
        ),
      ]);
      if (!isUsable) throw new CallError("rejected", "it did not give a vector of finite numbers for each text");
      return reusable.map((item) => item ?? (fresh.shift() as Float32Array));
    } finally {
      reservation?.close();
    }
  };
}

function encodeVector(vector: Float32Array): string {
  return Buffer.from(vector.buffer).toString("base64");
}

function decodeVector(text: string): Float32Array {
  return new Float32Array(new Uint8Array(Buffer.from(text, "base64")).buffer);
}
