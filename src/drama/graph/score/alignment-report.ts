import { snakeCased } from "../../../support/options/declare.js";
import type { Alignment, CheckedClaim } from "../align/alignment.js";
import { explainScore } from "../align/explain-score.js";

/** A `CheckedClaim` with the snake_case keys of JSON output. */
export interface ClaimReport extends Omit<CheckedClaim, "evidenceEvents"> {
  evidence_events: string[];
}

/** An `Alignment` with the snake_case keys of JSON output. */
export interface AlignmentReport
  extends Pick<
    Alignment,
    "reward" | "precision" | "recall" | "order" | "matched" | "missing" | "invented" | "contradicted"
  > {
  semantic_f1: number;
  structural_f1: number;
  contradicted_share: number | null;
  invented_share: number | null;
  out_of_order: Alignment["outOfOrder"];
  reference_claims: ClaimReport[];
  candidate_claims: ClaimReport[];
  /** The arithmetic from the claims to the reward, one step a line. */
  explanation: string[];
}

export function toAlignmentReport(alignment: Alignment): AlignmentReport {
  const [referenceClaims, candidateClaims] = [alignment.referenceClaims, alignment.candidateClaims].map((claims) =>
    claims.map((claim) => snakeCased({ ...claim })),
  );
  const explanation = explainScore(alignment);
  return snakeCased({ ...alignment, referenceClaims, candidateClaims, explanation }) as unknown as AlignmentReport;
}

export type Side = "reference" | "candidate";

/** What a claim is called in the terminal and the viewer, in the order in which they are listed. */
export const CLAIM_LABELS = [
  "matched",
  "supported",
  "partly supported",
  "contradicted",
  "missing",
  "invented",
  "unsupported",
  "repeated",
] as const;

export type ClaimLabel = (typeof CLAIM_LABELS)[number];

/** A rule can take most of a supported claim's credit away. It is then not called a match. */
const MATCH_CREDIT = 0.5;

export function labelClaim({ verdict, credit }: ClaimReport, side: Side): ClaimLabel {
  if (verdict === "supported" && credit < MATCH_CREDIT) return "partly supported";
  if (side === "candidate" || verdict === "contradicted" || verdict === "repeated") return verdict;
  return verdict === "supported" ? "matched" : "missing";
}
