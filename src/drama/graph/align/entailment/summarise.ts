import { round, sum } from "../../../../support/numbers.js";
import {
  type AlignedItem,
  type Alignment,
  type CheckedClaim,
  f1,
  SEMANTIC_WEIGHT,
  STRUCTURAL_WEIGHT,
  type Verdict,
} from "../alignment.js";

type Findings = Pick<Alignment, "referenceClaims" | "candidateClaims" | "order" | "outOfOrder">;

/** Computes the scores from the checked claims as they are shown, so that a reader can redo the sums. */
export function summarise({ referenceClaims, candidateClaims, order, outOfOrder }: Findings): Alignment {
  const [recall, precision] = [referenceClaims, candidateClaims].map((claims) =>
    round(sum(claims.map(({ credit }) => credit)) / (sum(claims.map(({ weight }) => weight)) || 1), 4),
  );
  const semanticF1 = round(f1(precision, recall), 4);
  // Order is a matter of pairs, and a pair is recalled only if both of its events are.
  const structuralF1 = order === null ? semanticF1 : round(order * f1(precision, recall ** 2), 4);
  const share = (verdict: Verdict): number =>
    round(having(candidateClaims, verdict).length / (candidateClaims.length || 1), 4);
  const item = ({ text }: CheckedClaim): AlignedItem => ({ kind: "event", text });
  const contradicted = having(candidateClaims, "contradicted").map(({ text, evidence }) => ({
    reference: evidence ?? "",
    candidate: text,
  }));
  const foundByRecall = having(referenceClaims, "contradicted")
    .map(({ text, evidence }) => ({ reference: text, candidate: evidence ?? "" }))
    .filter(
      (pair) =>
        !contradicted.some(
          ({ reference, candidate }) => reference.includes(pair.reference) && pair.candidate.includes(candidate),
        ),
    );
  return {
    reward: round(SEMANTIC_WEIGHT * semanticF1 + STRUCTURAL_WEIGHT * structuralF1, 4),
    semanticF1,
    structuralF1,
    precision,
    recall,
    order,
    contradictedShare: share("contradicted"),
    inventedShare: share("invented"),
    matched: having(referenceClaims, "supported").map(({ text, evidence, credit, note }) => ({
      kind: "event",
      reference: text,
      candidate: evidence ?? "",
      credit,
      note,
    })),
    missing: having(referenceClaims, "unsupported").map(item),
    invented: having(candidateClaims, "invented", "unsupported").map(item),
    contradicted: [...contradicted, ...foundByRecall],
    outOfOrder,
    referenceClaims,
    candidateClaims,
  };
}

function having(claims: CheckedClaim[], ...verdicts: Verdict[]): CheckedClaim[] {
  return claims.filter(({ verdict }) => verdicts.includes(verdict));
}
