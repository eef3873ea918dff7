import { CallError, isRetryable } from "../../models/chat.js";
import { refusedDefaults, withoutFields } from "../../models/default-fields.js";
import type { Server } from "../../models/server.js";
import { hashOf } from "../../support/hash.js";
import { type ModelCall, type ModelCaller, resolveUsage } from "../calls/model-call.js";
import { unusableReply } from "../cost/usage.js";
import type { StateStore } from "../state/store.js";
import { type BatchStore, CALL_PREFIX } from "./batch-store.js";

interface ReplayOptions {
  batches: BatchStore;
  store: StateStore;
  retries: number;
  getServer(model: string): Promise<Server | undefined>;
  checkServer(server: Server): void;
  /** Sets the row aside until more batches finish, by throwing. `id` is given if the call still has to be put in a batch. */
  park(call: ModelCall, id: string | undefined): Promise<never>;
}

/**
 * Answers model calls from finished batches. The work on a row is deterministic given its replies, so after each round of
 * batches it is rerun: it gets its earlier replies again, bad ones included, and goes one call further. That way the same
 * code validates and retries with or without batches.
 */
export function createReplayCaller(options: ReplayOptions): ModelCaller {
  const { batches, store, retries, getServer, checkServer, park } = options;
  return async (call, parse) => {
    const { key, tries, stage } = call;
    const { model, maxTokens, defaults = [] } = call.request;
    const known = await getServer(model);
    let refused: string[] = [];
    for (let failures = 0; ; ) {
      const request = withoutFields(call.request, refused);
      const server = known && { ...known, ...(refused.length > 0 && { refused_fields: refused }) };
      if (server) checkServer(server);
      const idPrefix = CALL_PREFIX + hashOf([key, tries, ...refused]).slice(0, 32);
      const exactId = idPrefix + hashOf([maxTokens, failures]).slice(0, 8);
      // As with the reply cache, a complete reply is reused even if it was requested with another token limit.
      const id = batches.getAnswer(exactId) ? exactId : (batches.findEquivalentCall(idPrefix) ?? exactId);
      const answer = batches.getAnswer(id);
      if (answer === undefined || answer === "pending") return park({ ...call, request }, answer ? undefined : id);
      if ("reply" in answer) {
        const parsed = parse({ ...answer.reply, server }, resolveUsage(answer.reply, { ...call, limit: maxTokens }));
        await store.record(parsed.toCache ? undefined : unusableReply(stage, model), parsed.toCache, { receipt: id });
        return parsed;
      }
      const { kind, message } = answer.error;
      // Drop all default fields at once, since finding which one is refused would take a round for each.
      if (refusedDefaults(answer.error, request).length > 0) refused = defaults.toSorted();
      else if (!isRetryable(kind) || failures++ >= retries) throw new CallError(kind, message);
    }
  };
}
