import { sum } from "../../../../support/numbers.js";
import { type AlignedItem, describeLink, f1 } from "../alignment.js";
import type { Comparison, Match } from "./comparison.js";
import type { GraphNode, Link } from "./prepare-graph.js";

export interface ClaimScore {
  semanticF1: number;
  /** Edges between matched nodes that one side lacks. */
  missingLinks: AlignedItem[];
  inventedLinks: AlignedItem[];
}

/** A candidate event with no match costs at least the mean reference event's claims, times this if it has no edges. */
const UNCONNECTED_EVENT_COST = 2;

type Side = "ref" | "cand";

/** An edge between two matches, with the number of times that each graph lists it. */
interface MatchEdge {
  relation: string;
  to: Match;
  ref: number;
  cand: number;
}

/** The edges of both graphs, with each end replaced by its match so that they can be compared. */
class MatchEdges {
  private readonly bySource = new Map<Match, MatchEdge[]>();

  add(from: Match, relation: string, to: Match): MatchEdge {
    const found = this.find(from, relation, to);
    if (found) return found;
    const edge = { relation, to, ref: 0, cand: 0 };
    if (!this.bySource.get(from)?.push(edge)) this.bySource.set(from, [edge]);
    return edge;
  }

  /** Whether the candidate lists someone as both agent and target of an event, where the reference has only one role. */
  isHedged(from: Match, { relation, to }: MatchEdge): boolean {
    if (relation !== "AGENT_OF" && relation !== "TARGET_OF") return false;
    const reverse = this.find(to, relation === "AGENT_OF" ? "TARGET_OF" : "AGENT_OF", from);
    return reverse !== undefined && reverse.ref === 0;
  }

  private find(from: Match, relation: string, to: Match): MatchEdge | undefined {
    return this.bySource.get(from)?.find((edge) => edge.to === to && edge.relation === relation);
  }
}

/** Computes the F1 over claims, which are a graph's events, its edges other than NEXT_EVENT, and its edgeless entities. */
export function scoreClaims(comparison: Comparison, matchOf: Map<GraphNode, Match>): ClaimScore {
  const edges = new MatchEdges();
  const mapLinks = (side: Side): { link: Link; from?: Match; to?: Match; edge?: MatchEdge }[] =>
    comparison[side].links.map((link) => {
      const from = matchOf.get(link.from);
      const to = matchOf.get(link.to);
      const edge = from && to && edges.add(from, link.relation, to);
      if (edge) edge[side] = link.times;
      return { link, from, to, edge };
    });
  const links = { ref: mapLinks("ref"), cand: mapLinks("cand") };

  const tally = (side: Side): { earned: number; claims: number; unmatched: AlignedItem[] } => {
    const { entities, events } = comparison[side];
    // An event that the candidate splits into several parts still counts once.
    const weightOf = (match: Match | undefined): number => (side === "cand" && match ? 1 / match.cand.length : 1);
    const unmatched: AlignedItem[] = [];
    let earned = 0;
    let claims = 0;
    for (const node of [...events, ...entities.filter((entity) => entity.links.length === 0)]) {
      const match = matchOf.get(node);
      claims += weightOf(match);
      earned += weightOf(match) * (match?.credit ?? 0);
    }
    for (const { link, from, to, edge } of links[side]) {
      const weight = weightOf(from) * weightOf(to);
      const repeats = side === "cand" ? Math.max(0, link.times - (edge?.ref || 1)) : 0;
      claims += weight * (1 + repeats);
      if (!from || !to || !edge) continue;
      if (edge.ref === 0 || edge.cand === 0)
        unmatched.push({ kind: "link", text: describeLink(link.from.text, link.relation, link.to.text) });
      else if (!edges.isHedged(from, edge)) earned += weight * from.credit * to.credit;
    }
    return { earned, claims, unmatched };
  };

  const [recall, precision] = [tally("ref"), tally("cand")];
  const { events } = comparison.ref;
  const meanClaims = 1 + sum(events.map(({ links }) => links.length)) / (events.length || 1);
  for (const event of comparison.cand.events.filter((event) => !matchOf.has(event))) {
    const isUnconnected = event.links.length === 0 && !comparison.cand.timeline.isLinked(event.index);
    precision.claims += Math.max(0, meanClaims * (isUnconnected ? UNCONNECTED_EVENT_COST : 1) - 1 - event.links.length);
  }
  return {
    semanticF1: precision.claims === 0 ? 0 : f1(precision.earned / precision.claims, recall.earned / recall.claims),
    missingLinks: recall.unmatched,
    inventedLinks: precision.unmatched,
  };
}
