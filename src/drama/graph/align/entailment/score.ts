import type { Classify } from "../../../../models/classifier/classify.js";
import { dot, type Vector } from "../../../../models/embeddings/cosines.js";
import { RecapkitError } from "../../../../support/errors.js";
import { round, sum } from "../../../../support/numbers.js";
import { splitCaption } from "../../language/sentences.js";
import { normalizeGraph } from "../../normalize-graph.js";
import { checkGraph } from "../../schema.js";
import { type Alignment, type CheckedClaim, f1, type GraphOrCaption } from "../alignment.js";
import type { Thresholds } from "../thresholds.js";

export interface Models {
  embed(texts: string[]): Promise<Vector[]>;
  classify: Classify;
  thresholds: Thresholds;
}

/** Checks each sentence of one text against the nearest sentence of the other. */
export async function scoreByEntailment(
  reference: GraphOrCaption,
  candidate: GraphOrCaption,
  { embed, classify }: Models,
): Promise<Alignment> {
  const read = (side: GraphOrCaption, name: string): { written: string; text: string; id?: string }[] =>
    "caption" in side
      ? splitCaption(side.caption)
      : normalizeGraph(checkGraph(side.graph, name))
          .nodes.filter(({ kind }) => kind === "event")
          .map(({ id, text }) => ({ id, text, written: text }));
  const [ref, cand] = [read(reference, "reference"), read(candidate, "candidate")];
  if (ref.length === 0) throw new RecapkitError("empty_reference", "The reference tells of no event.");
  const check = async (claims: typeof ref, other: typeof ref): Promise<CheckedClaim[]> => {
    const [rows, columns] = await Promise.all([claims, other].map((side) => embed(side.map(({ text }) => text))));
    return Promise.all(
      claims.map(async ({ text, written, id }, at): Promise<CheckedClaim> => {
        const cosines = columns.map((column) => dot(rows[at], column));
        const nearest = other[cosines.indexOf(Math.max(...cosines))];
        const [answer] = nearest ? await classify([{ premise: nearest.text, hypothesis: text }]) : [];
        const { entailment = 0, contradiction = 0 } = answer ?? {};
        const verdict = contradiction > 0.5 ? "contradicted" : entailment > 0.5 ? "supported" : "unsupported";
        const quoted = { text: written, event: id ?? null, evidence: nearest?.written ?? null };
        const evidenceEvents = nearest?.id ? [nearest.id] : [];
        return {
          ...quoted,
          evidenceEvents,
          verdict,
          credit: entailment,
          weight: contradiction > 0.5 ? 5 : 1,
          note: null,
        };
      }),
    );
  };
  const [referenceClaims, candidateClaims] = await Promise.all([check(ref, cand), check(cand, ref)]);
  const [recall, precision] = [referenceClaims, candidateClaims].map((claims) =>
    round(sum(claims.map(({ credit }) => credit)) / (sum(claims.map(({ weight }) => weight)) || 1), 4),
  );
  const reward = round(f1(precision, recall), 4);
  const having = (claims: CheckedClaim[], verdict: string): CheckedClaim[] =>
    claims.filter((claim) => claim.verdict === verdict);
  return {
    reward,
    semanticF1: reward,
    structuralF1: reward,
    precision,
    recall,
    order: 1,
    contradictedShare: having(candidateClaims, "contradicted").length / (cand.length || 1),
    inventedShare: having(candidateClaims, "unsupported").length / (cand.length || 1),
    matched: having(referenceClaims, "supported").map(({ text, evidence, credit, note }) => ({
      kind: "event",
      reference: text,
      candidate: evidence ?? "",
      credit,
      note,
    })),
    missing: having(referenceClaims, "unsupported").map(({ text }) => ({ kind: "event", text })),
    invented: having(candidateClaims, "unsupported").map(({ text }) => ({ kind: "event", text })),
    contradicted: having(candidateClaims, "contradicted").map(({ text, evidence }) => ({
      reference: evidence ?? "",
      candidate: text,
    })),
    outOfOrder: [],
    referenceClaims,
    candidateClaims,
  };
}
