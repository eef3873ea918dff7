import { CallError, mayPassByItself } from "../../models/chat.js";
import { refusedDefaults, withoutFields } from "../../models/default-fields.js";
import type { Server } from "../../models/server.js";
import { hashOf } from "../../support/hash.js";
import { type Call, type Caller, usageOf } from "../calls/model-call.js";
import { unusableReply } from "../cost/usage.js";
import type { Store } from "../state/store.js";
import { type BatchLedger, CALL_PREFIX } from "./batch-store.js";

interface Replay {
  ledger: BatchLedger;
  store: Store;
  retries: number;
  serverOf(model: string): Promise<Server | undefined>;
  admit(server: Server): void;
  /** Ends a unit's try for now. `id` is for a call that is in no batch yet. */
  park(call: Call, id: string | undefined): Promise<never>;
}

/**
 * Answers calls from finished batches. A unit is deterministic given its replies, so each round takes it through the same
 * tries, bad replies included, and then one call further. Replies are thus checked and retried by the code that does so online.
 */
export function replayingCaller({ ledger, store, retries, serverOf, admit, park }: Replay): Caller {
  return async (call, read) => {
    const { key, tries, stage } = call;
    const { model, maxTokens, defaults = [] } = call.request;
    const known = await serverOf(model);
    let refused: string[] = [];
    for (let failures = 0; ; ) {
      const request = withoutFields(call.request, refused);
      const server = known && { ...known, ...(refused.length > 0 && { refused_fields: refused }) };
      if (server) admit(server);
      const stem = CALL_PREFIX + hashOf([key, tries, ...refused]).slice(0, 32);
      const own = stem + hashOf([maxTokens, failures]).slice(0, 8);
      // As online, a reply is good whatever its token limit was.
      const id = ledger.answerTo(own) ? own : (ledger.likeCall(stem) ?? own);
      const answer = ledger.answerTo(id);
      if (answer === undefined || answer === "out") return park({ ...call, request }, answer ? undefined : id);
      if ("reply" in answer) {
        const reading = read({ ...answer.reply, server }, usageOf(answer.reply, { ...call, limit: maxTokens }));
        await store.record(reading.kept ? undefined : unusableReply(stage, model), reading.kept, { receipt: id });
        return reading;
      }
      const { kind, message } = answer.error;
      // All defaults go at once, since finding out which are refused would take a round for each.
      if (refusedDefaults(answer.error, request).length > 0) refused = defaults.toSorted();
      else if (!mayPassByItself(kind) || failures++ >= retries) throw new CallError(kind, message);
    }
  };
}
