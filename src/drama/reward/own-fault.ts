import { randomInt } from "node:crypto";
import { isRefusedInput } from "../../models/batcher.js";
import { type Fault, isStorageError, RecapkitError, toRowFault } from "../../support/errors.js";
import { isEnglish } from "../graph/language/is-english.js";
import { AT_COST_LIMIT } from "./shared-budget.js";

/** A server is down or busy, and a later try may succeed. */
export const OUTAGE_CAUSES = ["server_error", "rate_limited", "embedder_failed", "classifier_failed"];
/** No text that a rollout writes can bring these about. */
const OUTSIDE_CAUSES = [
  ...OUTAGE_CAUSES,
  ...["server_unreachable", "bad_key", "quota_spent", "unknown_model", "cancelled", "interrupted", "shutting_down"],
  AT_COST_LIMIT,
];

export function faultOf(error: unknown): Fault {
  return error instanceof RecapkitError ? { cause: error.code, message: error.message } : toRowFault(error);
}

/**
 * Runs `work` on a text that a rollout wrote. If a model fails on it, `work` runs again on a harmless sentence. When that
 * passes, the text was at fault, and this returns the fault. Otherwise the model or the row is, and this throws.
 * `rowTexts` are the row's own texts, whose languages the rollout may use.
 */
export async function unlessOwnFault<Result>(
  text: string,
  rowTexts: readonly string[],
  work: (text: string) => Promise<Result>,
  signal?: AbortSignal,
): Promise<{ result: Result } | { ownFault: Fault }> {
  try {
    return { result: await work(withoutOddCharacters(text)) };
  } catch (error) {
    if (signal?.aborted || !mayComeFromText(error)) throw error;
    // Other languages have a classifier of their own, for which an English sentence cannot vouch.
    const isOtherLanguage = !isEnglish(text) && !rowTexts.every(isEnglish);
    // The number keeps a stored reply from vouching for a model that has since broken.
    const door = randomInt(1e9);
    await work(isOtherLanguage ? `守卫打开了${door}号门。` : `A guard opens door ${door}.`).catch((second) => {
      throw faultOf(second).cause === AT_COST_LIMIT ? second : error;
    });
    return { ownFault: faultOf(error) };
  }
}

/** Servers refuse lone surrogates and control characters, or crash on them. */
function withoutOddCharacters(text: string): string {
  return text.toWellFormed().replace(/(?![\t\n\r])\p{Cc}/gu, " ");
}

function mayComeFromText(error: unknown): boolean {
  return isRefusedInput(error) || !(OUTSIDE_CAUSES.includes(faultOf(error).cause) || isStorageError(error));
}
