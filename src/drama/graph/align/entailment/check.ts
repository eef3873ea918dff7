import type { Inference } from "../../../../models/classifier/classify.js";
import type { Evidence } from "./evidence.js";

/** What the classifier says of one claim, given the other story's nearest sentences. */
export interface Check extends Inference {
  evidence: Evidence;
  /** The probability that they entail the claim without its details. 0 if that was not asked. */
  gist: number;
  /** The same for the claim with all its details, but with "someone" for the people whom they leave to pronouns. */
  anonymous: number;
}

/** One check for each of the reference's claims, and one for each of the candidate's. */
export interface Checks {
  recall: Check[];
  precision: Check[];
}
