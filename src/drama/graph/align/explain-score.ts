import { sum } from "../../../support/numbers.js";
import { type Alignment, type CheckedClaim, SEMANTIC_WEIGHT, STRUCTURAL_WEIGHT } from "./alignment.js";

/** The arithmetic from the claims to the reward, one step a line. */
export function explainScore(alignment: Alignment): string[] {
  const { reward, semanticF1, structuralF1, precision, recall, order } = alignment;
  const shown = (value: number): string => value.toFixed(4);
  const total = `Reward ${shown(reward)} = ${SEMANTIC_WEIGHT} × semantic F1 ${shown(semanticF1)} + ${STRUCTURAL_WEIGHT} × structural F1 ${shown(structuralF1)}`;
  if (precision === null || recall === null) return [total];
  const ratio = (claims: CheckedClaim[]): string =>
    `credit ${sum(claims.map(({ credit }) => credit)).toFixed(2)} / weight ${sum(claims.map(({ weight }) => weight)).toFixed(2)}`;
  return [
    total,
    `Semantic F1 = F1(precision ${shown(precision)}, recall ${shown(recall)})`,
    order === null
      ? "Structural F1 = semantic F1, as there is no order to compare"
      : `Structural F1 = order ${shown(order)} × F1(precision, recall²)`,
    `Recall ${shown(recall)} = ${ratio(alignment.referenceClaims)}, over the reference's claims`,
    `Precision ${shown(precision)} = ${ratio(alignment.candidateClaims)}, over the candidate's claims`,
  ];
}
