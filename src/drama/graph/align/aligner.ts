import { LRUCache } from "lru-cache";
import type { VectorCache } from "../../../models/embeddings/vector-cache.js";
import type { Alignment, Embedded, Profile } from "./alignment.js";
import type { Thresholds } from "./thresholds.js";

export type ProfileName = "robust" | "saga";

/** The size counts characters of JSON, and is enough for about 2,000 typical graphs. */
const REFERENCE_CACHE_SIZE = 2 ** 23;

/** Scores graphs with one profile (scoring method). Prepared references are cached, as a prompt's rollouts share one. */
export class Aligner<Prepared extends object = object> {
  private readonly references = new LRUCache<string, Prepared>({
    maxSize: REFERENCE_CACHE_SIZE,
    sizeCalculation: (_, json) => json.length,
  });

  private constructor(
    private readonly profile: Profile<Prepared>,
    private readonly vectors: VectorCache,
  ) {}

  /** Loads a profile on first use, since the robust profile's dictionaries are slow to load. */
  static async load(name: ProfileName, vectors: VectorCache): Promise<Aligner> {
    const profile =
      name === "saga"
        ? (await import("../../saga/scorer/profile.js")).saga
        : (await import("./robust/profile.js")).robust;
    return new Aligner(profile as Profile<object>, vectors);
  }

  async align(reference: unknown, candidate: unknown, thresholds: Thresholds): Promise<Alignment> {
    const ref = this.prepareReference(reference);
    const cand = this.profile.prepare(this.profile.check(candidate, "candidate"), "candidate");
    const trivial = this.profile.alignTrivially(ref, cand);
    if (trivial) return trivial;
    const [embeddedReference, embeddedCandidate] = await Promise.all([this.embed(ref), this.embed(cand)]);
    return this.profile.align(embeddedReference, embeddedCandidate, thresholds);
  }

  /** The cache is keyed by content, since a caller may modify a graph between calls. */
  private prepareReference(reference: unknown): Prepared {
    const graph = this.profile.check(reference, "reference");
    const key = JSON.stringify(graph);
    let prepared = this.references.get(key);
    if (!prepared) {
      prepared = this.profile.prepare(graph, "reference");
      this.references.set(key, prepared);
    }
    return prepared;
  }

  private async embed(graph: Prepared): Promise<Embedded<Prepared>> {
    return { graph, vectors: await this.vectors.get(this.profile.texts(graph)) };
  }
}
