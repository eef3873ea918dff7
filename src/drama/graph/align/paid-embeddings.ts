import type { Budget } from "../../../jobs/cost/budget.js";
import { type StageUsage, stageUsage } from "../../../jobs/cost/usage.js";
import type { ReplyCache } from "../../../jobs/state/store.js";
import { CallError } from "../../../models/chat.js";
import type { Payer } from "../../../models/embeddings/openai-embed.js";
import type { Pricing } from "../../../models/prices.js";
import { weightsDiffer } from "../../../models/server.js";
import { hashOf } from "../../../support/hash.js";
import { sum } from "../../../support/numbers.js";

export interface PaidThrough {
  cache: ReplyCache;
  budget?: Pick<Budget, "open">;
  price: Pricing;
}

/** The marks that a model puts around a text. */
const EXTRA_TOKENS = 2;

export function isPaid(model: string, price: Pricing): boolean {
  return (price(model, { prompt: 1e6, cached: 0, completion: 0 }) ?? 0) > 0;
}

/** Treats embeddings as replies: each call is counted before it is sent, and each vector is kept with its server. */
export function payThrough({ cache, budget, price }: PaidThrough): Payer {
  return async (texts, attempt, server) => {
    const { model, address } = server;
    const keyOf = (text: string): string => hashOf(["embedding", model, address, text]);
    const priced = (prompt: number): StageUsage => {
      const usage = { prompt, cached: 0, completion: 0 };
      return stageUsage("embed", model, usage, price(model, usage));
    };
    const kept = await Promise.all(texts.map((text) => cache.reply(keyOf(text))));
    const known = kept.map((one) =>
      one?.server && !weightsDiffer(one.server, server) ? decoded(one.text) : undefined,
    );
    const missing = texts.filter((_, at) => !known[at]);
    if (missing.length === 0) return known as Float32Array[];

    // No tokenizer makes more tokens than bytes.
    const most = sum(missing.map((text) => Buffer.byteLength(text) + EXTRA_TOKENS));
    const open = await budget?.open(priced(most));
    const call = { call: open?.id };
    try {
      const { vectors, tokens = most } = await attempt(missing).catch(async (error) => {
        if (error instanceof CallError && !error.charge) await cache.record(undefined, undefined, call);
        throw error;
      });
      const isUsable = vectors.length === missing.length && vectors.every((one) => one.every(Number.isFinite));
      const fresh = isUsable ? vectors.map((one) => new Float32Array(one)) : [];
      await Promise.all([
        cache.record({ ...priced(tokens), unusable_replies: Number(!isUsable) }, undefined, call),
        ...fresh.map((one, at) => cache.record(undefined, { key: keyOf(missing[at]), text: encoded(one), server })),
      ]);
      if (!isUsable) throw new CallError("rejected", "it did not give a vector of finite numbers for each text");
      return known.map((one) => one ?? (fresh.shift() as Float32Array));
    } finally {
      open?.close();
    }
  };
}

function encoded(vector: Float32Array): string {
  return Buffer.from(vector.buffer).toString("base64");
}

function decoded(text: string): Float32Array {
  return new Float32Array(new Uint8Array(Buffer.from(text, "base64")).buffer);
}
