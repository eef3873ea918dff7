import { LRUCache } from "lru-cache";
import type { VectorCache } from "../../../models/embeddings/vector-cache.js";
import { checkGraph, checkGraphAsWritten } from "../schema.js";
import type { Alignment, Embedded, Profile } from "./alignment.js";
import type { Thresholds } from "./thresholds.js";

export type ProfileName = "robust" | "saga";

/** In characters of JSON: about 2,000 graphs of the usual size. */
const REFERENCE_CACHE_SIZE = 2 ** 23;

/** Scores candidates against references, which it reads once for all their rollouts. */
export class Aligner<Read extends object = object> {
  private readonly references = new LRUCache<string, Read>({
    maxSize: REFERENCE_CACHE_SIZE,
    sizeCalculation: (_, json) => json.length,
  });

  private constructor(
    private readonly profile: Profile<Read>,
    private readonly vectors: VectorCache,
    private readonly check: typeof checkGraph,
  ) {}

  /** The robust profile's dictionaries take a moment to load, so each profile loads when it is first used. */
  static async of(name: ProfileName, vectors: VectorCache): Promise<Aligner> {
    const profile =
      name === "saga" ? (await import("./saga/profile.js")).saga : (await import("./robust/profile.js")).robust;
    return new Aligner(profile as Profile<object>, vectors, name === "saga" ? checkGraphAsWritten : checkGraph);
  }

  async align(reference: unknown, candidate: unknown, thresholds: Thresholds): Promise<Alignment> {
    const ours = this.readReference(reference);
    const theirs = this.profile.read(this.check(candidate, "candidate"), "candidate");
    const settled = this.profile.settle(ours, theirs);
    if (settled) return settled;
    const [embeddedReference, embeddedCandidate] = await Promise.all([this.embedded(ours), this.embedded(theirs)]);
    return this.profile.align(embeddedReference, embeddedCandidate, thresholds);
  }

  /** Keyed by content, since a caller may change a graph between calls. */
  private readReference(reference: unknown): Read {
    const graph = this.check(reference, "reference");
    const key = JSON.stringify(graph);
    let read = this.references.get(key);
    if (!read) {
      read = this.profile.read(graph, "reference");
      this.references.set(key, read);
    }
    return read;
  }

  private async embedded(graph: Read): Promise<Embedded<Read>> {
    return { graph, vectors: await this.vectors.get(this.profile.texts(graph)) };
  }
}
