import { CallError, mayPassByItself } from "../../models/chat.js";
import { hashOf } from "../../support/hash.js";
import { type Call, type Caller, usageOf } from "../paid-call.js";
import type { Store } from "../store.js";
import { stageUsage } from "../usage.js";
import { type BatchLedger, CALL_PREFIX } from "./ledger.js";

const NO_TOKENS = { prompt: 0, cached: 0, completion: 0 };

/** Ends a unit's try for now. `id` is for a call that is in no batch yet. */
export type Park = (call: Call, id: string | undefined) => Promise<never>;

/**
 * Answers calls from finished batches. A unit is deterministic given its replies, so each round takes it through the same
 * tries, bad replies included, and then one call further. Replies are thus checked and retried by the code that does so online.
 */
export function replayingCaller(ledger: BatchLedger, store: Store, retries: number, park: Park): Caller {
  return async (call, read) => {
    const { key, tries, stage, request } = call;
    const stem = CALL_PREFIX + hashOf([key, tries]).slice(0, 32);
    for (let failures = 0; ; failures++) {
      const own = stem + hashOf([request.maxTokens, failures]).slice(0, 8);
      // As online, a reply is good whatever its token limit was.
      const id = ledger.answerTo(own) ? own : (ledger.likeCall(stem) ?? own);
      const answer = ledger.answerTo(id);
      if (answer === undefined || answer === "out") return park(call, answer ? undefined : id);
      if ("reply" in answer) {
        const reading = read(answer.reply, usageOf(answer.reply, call));
        const unusable = { ...stageUsage(stage, request.model, NO_TOKENS, 0), calls: 0, unusable_replies: 1 };
        await store.record(reading.kept ? undefined : unusable, reading.kept, id);
        return reading;
      }
      const { kind, message } = answer.error;
      if (!mayPassByItself(kind) || failures >= retries) throw new CallError(kind, message);
    }
  };
}
