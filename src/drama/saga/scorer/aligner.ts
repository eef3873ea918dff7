import { LRUCache } from "lru-cache";
import type { VectorCache } from "../../../models/embeddings/vector-cache.js";
import type { Alignment } from "../../graph/align/alignment.js";
import type { Thresholds } from "../../graph/align/thresholds.js";
import { checkGraphAsWritten } from "../../graph/schema.js";
import { alignEmbedded, alignWithoutEdges } from "./profile.js";
import { readSagaGraph, type SagaGraph } from "./read-graph.js";
import type { EmbeddedGraph } from "./similarity.js";

/** The size counts characters of JSON, and is enough for about 2,000 typical graphs. */
const REFERENCE_CACHE_SIZE = 2 ** 23;

/** What only the default profile reports. */
const NO_CLAIMS = { precision: null, recall: null, order: null, contradictedShare: null, inventedShare: null };

/** Scores graphs as the SAGA paper does. References are cached once read, as a prompt's rollouts share one. */
export class SagaAligner {
  private readonly references = new LRUCache<string, SagaGraph>({
    maxSize: REFERENCE_CACHE_SIZE,
    sizeCalculation: (_, json) => json.length,
  });

  constructor(private readonly vectors: VectorCache) {}

  async align(reference: unknown, candidate: unknown, thresholds: Thresholds): Promise<Alignment> {
    const ref = this.readReference(reference);
    const cand = readSagaGraph(checkGraphAsWritten(candidate, "candidate"), "candidate");
    const scores =
      alignWithoutEdges(ref, cand) ??
      alignEmbedded(...(await Promise.all([this.embed(ref), this.embed(cand)])), thresholds);
    return { ...scores, ...NO_CLAIMS, contradicted: [], referenceClaims: [], candidateClaims: [] };
  }

  /** The cache is keyed by content, since a caller may modify a graph between calls. */
  private readReference(reference: unknown): SagaGraph {
    const graph = checkGraphAsWritten(reference, "reference");
    const key = JSON.stringify(graph);
    const read = this.references.get(key) ?? readSagaGraph(graph, "reference");
    this.references.set(key, read);
    return read;
  }

  private async embed(graph: SagaGraph): Promise<EmbeddedGraph> {
    return { graph, vectors: await this.vectors.get(graph.texts) };
  }
}
