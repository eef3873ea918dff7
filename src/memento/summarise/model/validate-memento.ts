import { RowError } from "../../../support/errors.js";
import { findDelimiter } from "../../format.js";
import { isErrorMessage } from "../../microsoft/pipeline-results.js";
import { countSharedTerms, extractTerms } from "../builtin/terms.js";
import { isRefusal } from "./replies.js";

/** The longest memento (a reasoning block's summary), as a share of its block. In the OpenMementos data it reaches 0.5. */
const MAX_SHARE = 0.6;
const ALWAYS_SHORT_ENOUGH = 160;
/** At least this share of a memento's content words must come from its block or the problem. */
const MIN_GROUNDED = 0.25;
const STUB = /^\W*(?:n\/a|none|todo|tbd|null|(?:memento|summary|block)(?:\W*\d+)?)\W*$/i;

/** Throws for a plainly broken memento, such as a refusal or a bare list. A weak judge would pass many of these. */
export function requireUsable(memento: string, number: number, block: string, problem: string): void {
  const reason = findDefect(memento, block, problem);
  if (reason)
    throw new RowError(isRefusal(memento) ? "reply_refused" : "reply_unusable", `memento ${number} ${reason}.`);
}

function findDefect(memento: string, block: string, problem: string): string | undefined {
  if (!/[\p{L}\p{N}]/u.test(memento) || STUB.test(memento)) return "is empty";
  if (isRefusal(memento) && !block.includes(memento.slice(0, 12))) return "is a refusal";
  if (isErrorMessage(memento)) return "reads as an error message";
  const markup =
    findDelimiter(memento) ?? /<\/[a-z_]{2,20}>|<(?:block|problem|verdict|draft)\b[^<>]{0,20}>/.exec(memento)?.[0];
  if (markup && !block.includes(markup)) return `holds the tag ${markup}`;
  if (!memento.isWellFormed()) return "holds a broken character";
  if (memento.length > Math.max(ALWAYS_SHORT_ENOUGH, block.length * MAX_SHARE)) {
    return `is too long: ${memento.length} characters for a block of ${block.length}`;
  }
  // Small models may reply with only the terms that they were told to keep, which the check for lost facts would pass.
  const words = memento.match(/[\u3040-\ud7af]{2}|(?<![\p{L}\\_])\p{L}{2,}(?![\p{L}_])/gu)?.length ?? 0;
  const saysSomething = words >= 3 || (/[=≈<>≤≥]/.test(memento) && !memento.includes(" | "));
  if (!saysSomething && block.length > ALWAYS_SHORT_ENOUGH)
    return "is a bare list, which does not say what the block found";
  const clauses = memento.split(/[.;]\s+|[\n。；]/).filter((clause) => clause.length > 15);
  if (clauses.length >= 4 && new Set(clauses).size <= clauses.length / 2) return "repeats itself";
  const terms = extractTerms(memento);
  const isGrounded =
    terms.length < 5 || countSharedTerms(terms, extractTerms(`${problem} ${block}`)) >= terms.length * MIN_GROUNDED;
  return isGrounded ? undefined : "is not about its block, or not in its language";
}
