import { round, sum } from "../../../support/numbers.js";
import {
  type AlignedItem,
  type Alignment,
  f1,
  SEMANTIC_WEIGHT,
  STRUCTURAL_WEIGHT,
} from "../../graph/align/alignment.js";
import type { Thresholds } from "../../graph/align/thresholds.js";
import { badGraph } from "../../graph/schema.js";
import { bestMatching, type Pair } from "./assignment.js";
import type { SagaGraph, Triplet, Vertex } from "./read-graph.js";
import { type EmbeddedGraph, Similarity } from "./similarity.js";

type SagaScores = Pick<
  Alignment,
  "reward" | "semanticF1" | "structuralF1" | "matched" | "missing" | "invented" | "outOfOrder"
>;

/** A bonus for each pair, so large that a matching maximises the number of pairs before their similarity. */
const PAIR_BONUS = 100_000;

/** The published scorer's result if either graph has no edges, which needs no embeddings. */
export function alignWithoutEdges(reference: SagaGraph, candidate: SagaGraph): SagaScores | undefined {
  const [refHasEdges, candHasEdges] = [reference, candidate].map(
    (graph) => graph.hasOrderEdges || graph.semantic.length > 0,
  );
  if (refHasEdges && candHasEdges) return undefined;
  const reward = refHasEdges === candHasEdges ? 1 : 0;
  return { reward, semanticF1: reward, structuralF1: reward, ...explain(reference, candidate, []), outOfOrder: [] };
}

/** Reproduces the SAGA paper's scene-graph scorer exactly, including its defects and its rounding. */
export function alignEmbedded(
  embeddedReference: EmbeddedGraph,
  embeddedCandidate: EmbeddedGraph,
  thresholds: Thresholds,
): SagaScores {
  const [reference, candidate] = [embeddedReference.graph, embeddedCandidate.graph];
  const similarity = new Similarity(embeddedReference, embeddedCandidate);
  const pairs = matchTriplets(reference.semantic, candidate.semantic, similarity, thresholds);
  const weight = sum(pairs.map((pair) => pair.weight));
  const semanticF1 = roundLikeNumpy(f1FromCounts(weight, reference.semantic.length, candidate.semantic.length));
  const { kept, outOfOrder } = compareOrder(reference, candidate, similarity, thresholds);
  const structuralF1 = roundLikePython(f1FromCounts(kept, reference.orderedPairs, candidate.orderedPairs));
  // The original has a NumPy float here if any edge matched, and otherwise a Python float. They round differently.
  const weighted = (pairs.length > 0 ? roundLikeNumpy : roundLikePython)(
    SEMANTIC_WEIGHT * semanticF1 + STRUCTURAL_WEIGHT * structuralF1,
  );
  const reward = reference.hasOrderEdges || candidate.hasOrderEdges ? weighted : semanticF1;
  return { reward, semanticF1, structuralF1, ...explain(reference, candidate, pairs), outOfOrder };
}

function f1FromCounts(shared: number, ref: number, cand: number): number {
  return ref === 0 || cand === 0 ? Number(ref === cand) : f1(shared / cand, shared / ref);
}

/** Matches edges (head, relation, tail) one to one, within groups that have the same relation and the same node types. */
function matchTriplets(ref: Triplet[], cand: Triplet[], similarity: Similarity, thresholds: Thresholds): Pair[] {
  const { character, event, prop, scene } = thresholds;
  const thresholdByType = new Map(Object.entries({ Character: character, Event: event, Prop: prop, Scene: scene }));
  const similarityIfMatch = (r: Vertex, c: Vertex): number | undefined => {
    const threshold = thresholdByType.get(r.type);
    if (threshold === undefined)
      throw badGraph(
        "reference",
        `has the type "${r.type}", for which the saga profile has no threshold. Use the robust profile`,
      );
    const value = similarity.mayReach(r, c, threshold) ? similarity.between(r, c) : Number.NEGATIVE_INFINITY;
    return value >= threshold ? value : undefined;
  };
  const groups = new Map<string, { rows: number[]; columns: number[] }>();
  const groupOf = ({ head, relation, tail }: Triplet): { rows: number[]; columns: number[] } => {
    const key = `${relation}\0${head.type}\0${tail.type}`;
    const group = groups.get(key) ?? { rows: [], columns: [] };
    groups.set(key, group);
    return group;
  };
  for (const [row, triplet] of ref.entries()) groupOf(triplet).rows.push(row);
  for (const [column, triplet] of cand.entries()) groupOf(triplet).columns.push(column);
  return [...groups.values()].flatMap(({ rows, columns }) => {
    const eligible: Pair[] = [];
    for (const row of rows) {
      for (const column of columns) {
        const head = similarityIfMatch(ref[row].head, cand[column].head);
        const tail = head === undefined ? undefined : similarityIfMatch(ref[row].tail, cand[column].tail);
        if (head !== undefined && tail !== undefined) eligible.push({ row, column, weight: 0.5 * head + 0.5 * tail });
      }
    }
    return bestMatching(eligible, PAIR_BONUS);
  });
}

/** Matches the events of the two timelines, and counts the ordered pairs whose order the candidate keeps. */
function compareOrder(
  reference: SagaGraph,
  candidate: SagaGraph,
  similarity: Similarity,
  { timelineText, timelineEvent }: Thresholds,
): { kept: number; outOfOrder: Alignment["outOfOrder"] } {
  const eligible: Pair[] = [];
  for (const [row, r] of reference.ordered.entries()) {
    for (const [column, c] of candidate.ordered.entries()) {
      if (similarity.cosine(r, c) >= timelineText && similarity.asEvents(r, c) >= timelineEvent)
        eligible.push({ row, column, weight: similarity.asEvents(r, c) });
    }
  }
  const pairs = bestMatching(eligible, PAIR_BONUS);
  const outOfOrder: Alignment["outOfOrder"] = [];
  let kept = 0;
  for (const u of pairs) {
    for (const v of pairs) {
      if (!reference.timeline.hasPath(u.row, v.row)) continue;
      if (candidate.timeline.hasPath(u.column, v.column)) kept++;
      else if (reference.timeline.next[u.row].includes(v.row))
        outOfOrder.push({ earlier: reference.ordered[u.row].text, later: reference.ordered[v.row].text });
    }
  }
  return { kept, outOfOrder };
}

function explain(
  reference: SagaGraph,
  candidate: SagaGraph,
  pairs: Pair[],
): Pick<Alignment, "matched" | "missing" | "invented"> {
  const describe = ({ head, relation, tail }: Triplet): string => `${head.text} -${relation}-> ${tail.text}`;
  const unmatched = ({ semantic }: SagaGraph, used: Set<number>): AlignedItem[] =>
    semantic.filter((_, index) => !used.has(index)).map((triplet) => ({ kind: "link", text: describe(triplet) }));
  return {
    matched: pairs.map(({ row, column, weight }) => ({
      kind: "link",
      reference: describe(reference.semantic[row]),
      candidate: describe(candidate.semantic[column]),
      credit: round(weight, 4),
      note: null,
    })),
    missing: unmatched(reference, new Set(pairs.map(({ row }) => row))),
    invented: unmatched(candidate, new Set(pairs.map(({ column }) => column))),
  };
}

/** Rounds to 4 decimals as NumPy does: scale, then round halves to even. */
function roundLikeNumpy(value: number): number {
  const scaled = value * 10_000;
  const nearest = Math.round(scaled);
  return (nearest - scaled === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest) / 10_000;
}

/** Rounds to 4 decimals as Python does: on the exact binary value, which is a tie only at odd multiples of 1/32. */
function roundLikePython(value: number): number {
  return (value * 32) % 2 === 1 ? roundLikeNumpy(value) : Number(value.toFixed(4));
}
