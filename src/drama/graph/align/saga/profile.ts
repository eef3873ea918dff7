import { round, sum } from "../../../../support/numbers.js";
import { badGraph } from "../../schema.js";
import {
  type AlignedItem,
  type Alignment,
  describeLink,
  f1,
  type Profile,
  SEMANTIC_WEIGHT,
  STRUCTURAL_WEIGHT,
} from "../alignment.js";
import { bestMatching, type Pair } from "../assignment.js";
import type { Thresholds } from "../thresholds.js";
import { readSagaGraph, type SagaGraph, type Triplet, type Vertex } from "./read-graph.js";
import { Similarity } from "./similarity.js";

/** Makes a matching take as many pairs as it can, and only then the best. */
const MOST_PAIRS_FIRST = 100_000;

/** The published scorer, faults included. */
export const saga: Profile<SagaGraph> = {
  read: readSagaGraph,
  texts: (graph) => graph.texts,

  settle(reference, candidate) {
    const [hasOurs, hasTheirs] = [reference, candidate].map((graph) => graph.hasStructure || graph.semantic.length > 0);
    if (hasOurs && hasTheirs) return undefined;
    const reward = hasOurs === hasTheirs ? 1 : 0;
    return { reward, semanticF1: reward, structuralF1: reward, ...explain(reference, candidate, []), outOfOrder: [] };
  },

  align(embeddedReference, embeddedCandidate, thresholds) {
    const [reference, candidate] = [embeddedReference.graph, embeddedCandidate.graph];
    const similarity = new Similarity(embeddedReference, embeddedCandidate);
    const pairs = matchTriplets(reference.semantic, candidate.semantic, similarity, thresholds);
    const worth = sum(pairs.map((pair) => pair.worth));
    const semanticF1 = roundScaled(sharedF1(worth, reference.semantic.length, candidate.semantic.length));
    const { kept, outOfOrder } = compareOrder(reference, candidate, similarity, thresholds);
    const structuralF1 = roundExact(sharedF1(kept, reference.orderedPairs, candidate.orderedPairs));
    const weighted = (pairs.length > 0 ? roundScaled : roundExact)(
      SEMANTIC_WEIGHT * semanticF1 + STRUCTURAL_WEIGHT * structuralF1,
    );
    const reward = reference.hasStructure || candidate.hasStructure ? weighted : semanticF1;
    return { reward, semanticF1, structuralF1, ...explain(reference, candidate, pairs), outOfOrder };
  },
};

function sharedF1(shared: number, ours: number, theirs: number): number {
  return ours === 0 || theirs === 0 ? Number(ours === theirs) : f1(shared / theirs, shared / ours);
}

function matchTriplets(ours: Triplet[], theirs: Triplet[], similarity: Similarity, thresholds: Thresholds): Pair[] {
  const { character, event, prop, scene } = thresholds;
  const least = new Map(Object.entries({ Character: character, Event: event, Prop: prop, Scene: scene }));
  const passing = (r: Vertex, c: Vertex): number | undefined => {
    const threshold = least.get(r.type);
    if (threshold === undefined)
      throw badGraph(
        "reference",
        `has the type "${r.type}", for which the saga profile has no threshold. Use the robust profile`,
      );
    const value = similarity.mayReach(r, c, threshold) ? similarity.of(r, c) : Number.NEGATIVE_INFINITY;
    return value >= threshold ? value : undefined;
  };
  const groups = new Map<string, { rows: number[]; columns: number[] }>();
  const groupOf = ({ head, relation, tail }: Triplet): { rows: number[]; columns: number[] } => {
    const key = `${relation}\0${head.type}\0${tail.type}`;
    const group = groups.get(key) ?? { rows: [], columns: [] };
    groups.set(key, group);
    return group;
  };
  for (const [row, triplet] of ours.entries()) groupOf(triplet).rows.push(row);
  for (const [column, triplet] of theirs.entries()) groupOf(triplet).columns.push(column);
  return [...groups.values()].flatMap(({ rows, columns }) => {
    const eligible: Pair[] = [];
    for (const row of rows) {
      for (const column of columns) {
        const head = passing(ours[row].head, theirs[column].head);
        const tail = head === undefined ? undefined : passing(ours[row].tail, theirs[column].tail);
        if (head !== undefined && tail !== undefined) eligible.push({ row, column, worth: 0.5 * head + 0.5 * tail });
      }
    }
    return bestMatching(eligible, MOST_PAIRS_FIRST);
  });
}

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
        eligible.push({ row, column, worth: similarity.asEvents(r, c) });
    }
  }
  const pairs = bestMatching(eligible, MOST_PAIRS_FIRST);
  const outOfOrder: Alignment["outOfOrder"] = [];
  let kept = 0;
  for (const u of pairs) {
    for (const v of pairs) {
      if (!reference.timeline.leads(u.row, v.row)) continue;
      if (candidate.timeline.leads(u.column, v.column)) kept++;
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
  const told = ({ head, relation, tail }: Triplet): string => describeLink(head.text, relation, tail.text);
  const others = ({ semantic }: SagaGraph, used: Set<number>): AlignedItem[] =>
    semantic.filter((_, index) => !used.has(index)).map((triplet) => ({ kind: "link", text: told(triplet) }));
  return {
    matched: pairs.map(({ row, column, worth }) => ({
      kind: "link",
      reference: told(reference.semantic[row]),
      candidate: told(candidate.semantic[column]),
      credit: round(worth, 4),
      note: null,
    })),
    missing: others(reference, new Set(pairs.map(({ row }) => row))),
    invented: others(candidate, new Set(pairs.map(({ column }) => column))),
  };
}

/** NumPy's rounding: scale, then halves to even. */
function roundScaled(value: number): number {
  const scaled = value * 10_000;
  const nearest = Math.round(scaled);
  return (nearest - scaled === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest) / 10_000;
}

/** Python's: of the exact binary value, which is a true half only at an odd number of 32nds. */
function roundExact(value: number): number {
  return (value * 32) % 2 === 1 ? roundScaled(value) : Number(value.toFixed(4));
}
