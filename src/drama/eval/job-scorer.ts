import type { EmbedWrapper } from "../../models/embeddings/openai-embed.js";
import { createEmbeddingPayer, type EmbeddingBilling, isPaidModel } from "../graph/align/paid-embeddings.js";
import { Scorer } from "../graph/align/scorer.js";
import type { ScorerSettings } from "../graph/align/scorer-options.js";

// The scorer's settings, without its keys, since they go to workers. The code that scores a unit is passed only plain
// data, so this object is also the key by which it finds its job's open scorer.
export type ScorerConfig = Omit<ScorerSettings, "embedderKey" | "classifierKey">;

export function toScorerConfig(settings: ScorerSettings): ScorerConfig {
  const { profile, classifier, classifierUrl, embedder, embedderUrl, thresholds, threads } = settings;
  return { profile, classifier, classifierUrl, embedder, embedderUrl, thresholds, threads };
}

/** A unit of work in progress. An embedding request mixes several units' texts, and is billed to any one. */
interface ActiveUnit {
  billing: EmbeddingBilling;
  calls: Set<Promise<unknown>>;
}

const openScorers = new Map<ScorerConfig, { scorer: Scorer; units: Set<ActiveUnit> }>();

/** Keeps a job's scorer open while `work` runs. Each of its models is loaded once, when it is first needed. */
export async function withScorer<Result>(
  config: ScorerConfig,
  access: Parameters<typeof Scorer.open>[1],
  work: () => Promise<Result>,
): Promise<Result> {
  const units = new Set<ActiveUnit>();
  const payer: EmbedWrapper = async (texts, attempt, server) => {
    const [unit] = units;
    if (!unit) throw new Error("no clip needs its vectors any more");
    if (!isPaidModel(server.model, unit.billing.price)) return (await attempt(texts)).vectors;
    const call = createEmbeddingPayer(unit.billing)(texts, attempt, server);
    unit.calls.add(call);
    return call.finally(() => unit.calls.delete(call));
  };
  const scorer = Scorer.open(config, { ...access, payer });
  openScorers.set(config, { scorer, units });
  try {
    return await work();
  } finally {
    openScorers.delete(config);
    await scorer.close();
  }
}

/**
 * Lends the job's scorer to one unit, within `withScorer`. It returns only once the requests charged to that unit have
 * finished, so that their results are stored.
 */
export async function borrowScorer<Result>(
  config: ScorerConfig,
  billing: EmbeddingBilling,
  work: (scorer: Scorer) => Promise<Result>,
): Promise<Result> {
  const job = openScorers.get(config);
  if (!job) throw new Error("The job's scorer is not open");
  const unit: ActiveUnit = { billing, calls: new Set() };
  job.units.add(unit);
  try {
    return await work(job.scorer);
  } finally {
    job.units.delete(unit);
    await Promise.allSettled(unit.calls);
  }
}
