import type { Payer } from "../../models/embeddings/openai-embed.js";
import { Embedder, type EmbedderAccess } from "../graph/align/embedder.js";
import { isPaid, type PaidThrough, payThrough } from "../graph/align/paid-embeddings.js";
import type { ScorerSettings } from "../graph/align/scorer-options.js";

// `map` takes only plain data, so it finds its job's embedder here by the settings. They hold no key.
export type Scorer = Omit<ScorerSettings, "embedderKey">;

/** A unit that is being mapped. A call holds texts of several, and any of them may pay for it. */
interface Unit {
  paidThrough: PaidThrough;
  calls: Set<Promise<unknown>>;
}

const held = new Map<Scorer, { embedder: Embedder; units: Set<Unit> }>();

/** Keeps a job's embedder open while `work` runs. Nothing is loaded until a text needs a vector. */
export async function withEmbedder<Result>(
  scorer: Scorer,
  access: EmbedderAccess,
  work: () => Promise<Result>,
): Promise<Result> {
  const units = new Set<Unit>();
  const payer: Payer = async (texts, attempt, server) => {
    const [unit] = units;
    if (!unit) throw new Error("no clip needs its vectors any more");
    if (!isPaid(server.model, unit.paidThrough.price)) return (await attempt(texts)).vectors;
    const call = payThrough(unit.paidThrough)(texts, attempt, server);
    unit.calls.add(call);
    return call.finally(() => unit.calls.delete(call));
  };
  const embedder = Embedder.open(scorer, { ...access, payer });
  held.set(scorer, { embedder, units });
  try {
    return await work();
  } finally {
    held.delete(scorer);
    await embedder.close();
  }
}

/** For one unit of a job that runs within `withEmbedder`. It ends only once what it pays for is stored. */
export async function borrowEmbedder<Result>(
  scorer: Scorer,
  paidThrough: PaidThrough,
  work: (embedder: Embedder) => Promise<Result>,
): Promise<Result> {
  const job = held.get(scorer);
  if (!job) throw new Error("The job's embedder is not open");
  const unit: Unit = { paidThrough, calls: new Set() };
  job.units.add(unit);
  try {
    return await work(job.embedder);
  } finally {
    job.units.delete(unit);
    await Promise.allSettled(unit.calls);
  }
}
