import { RecapkitError } from "../../support/errors.js";
import type { Classify } from "./classify.js";

/** An entailment model on one kind of server. */
export interface ServedModel {
  name: string;
  /** The most pairs in one request. */
  maxPairs: number;
  /** The most tokens that the model reads of one pair. */
  maxTokens: number;
  classify: Classify;
}

/** Models differ in the order of their labels and in their case, so a label is only ever found by its name. */
export function isLabel(label: string | null, name: "entailment" | "contradiction"): boolean {
  return label?.toLowerCase() === name;
}

/** The error for a server that works, but whose model cannot do the job. */
export function unfitModel(origin: string, name: string, reason: string): RecapkitError {
  return new RecapkitError("classifier_failed", `The classifier (--classifier-url) ${name} at ${origin} ${reason}`);
}
