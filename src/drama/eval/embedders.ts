import type { EmbedWrapper } from "../../models/embeddings/openai-embed.js";
import type { EmbedderAccess } from "../graph/align/embedder.js";
import { createEmbeddingPayer, type EmbeddingBilling, isPaidModel } from "../graph/align/paid-embeddings.js";
import { Scorer as CaptionScorer } from "../graph/align/scorer.js";
import type { ScorerSettings } from "../graph/align/scorer-options.js";

// The graph scorer's settings, without its API key. The code that scores a clip is passed only plain data, so this object
// is also the key by which it finds its job's open embedder.
export type Scorer = Omit<ScorerSettings, "embedderKey" | "classifierKey">;

/** A unit of work (one clip) in progress. An embedding request mixes several units' texts, and is billed to any one. */
interface ActiveUnit {
  billing: EmbeddingBilling;
  calls: Set<Promise<unknown>>;
}

const openEmbedders = new Map<Scorer, { embedder: CaptionScorer; units: Set<ActiveUnit> }>();

/** Keeps a job's embedder open while `work` runs. Nothing is loaded until a text needs a vector. */
export async function withEmbedder<Result>(
  scorer: Scorer,
  access: EmbedderAccess,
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
  const embedder = CaptionScorer.open(scorer, { ...access, payer });
  openEmbedders.set(scorer, { embedder, units });
  try {
    return await work();
  } finally {
    openEmbedders.delete(scorer);
    await embedder.close();
  }
}

/**
 * Lends the job's embedder to one unit, within `withEmbedder`. It returns only once the requests charged to that unit
 * have finished, so that their results are stored.
 */
export async function borrowEmbedder<Result>(
  scorer: Scorer,
  billing: EmbeddingBilling,
  work: (embedder: CaptionScorer) => Promise<Result>,
): Promise<Result> {
  const job = openEmbedders.get(scorer);
  if (!job) throw new Error("The job's embedder is not open");
  const unit: ActiveUnit = { billing, calls: new Set() };
  job.units.add(unit);
  try {
    return await work(job.embedder);
  } finally {
    job.units.delete(unit);
    await Promise.allSettled(unit.calls);
  }
}
