import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Embed } from "../../../models/embeddings/vector-cache.js";
import type { KeySettings } from "../../../models/keys.js";
import { parseOptions } from "../../../support/options/declare.js";
import { callback } from "../../../support/options/values.js";
import type { SceneGraph } from "../schema.js";
import type { Alignment } from "./alignment.js";
import { Embedder } from "./embedder.js";
import { type ScorerOptions, type ScorerSettings, scorerOptions } from "./scorer-options.js";

export interface AlignOptions extends ScorerOptions {
  /** Replaces the local model, returning one vector per text. `embedder` then names its model, and keys its cache. */
  embed?: (texts: string[]) => Promise<ArrayLike<number>[]>;
}

const alignOptions = z.strictObject({ ...scorerOptions, embed: callback<Embed>() });

const sharedEmbedders = new Map<string, Embedder>();
const customEmbeddersByName = new LRUCache<string, { embedder: Embedder; latest: Embed }>({ max: 8 });
const customEmbeddersByFunction = new WeakMap<Embed, Embedder>();

/**
 * Scores a candidate scene graph against a reference, and says what matched. Vectors and prepared references are kept
 * between calls. It rejects with a `RecapkitError`, and never gives 0, if a graph is malformed, the reference is empty
 * or the embedder fails.
 *
 * @example const { reward, missing } = await alignGraphs(reference, candidate);
 */
export async function alignGraphs(
  reference: SceneGraph,
  candidate: SceneGraph,
  options: AlignOptions = {},
): Promise<Alignment> {
  const settings = parseOptions(alignOptions, options);
  const embedder = settings.embed ? customEmbedder(settings.embed, settings.embedder) : sharedEmbedder(settings);
  return embedder.align(reference, candidate, settings);
}

/** Returns the process-wide embedder for these settings, so that each model is loaded once. */
export function sharedEmbedder(settings: ScorerSettings & KeySettings, onNotice?: (message: string) => void): Embedder {
  const { baseUrl, apiKey, embedderUrl, embedderKey } = settings;
  const credentials = embedderUrl ? { baseUrl, apiKey, embedderUrl, embedderKey } : {};
  const key = JSON.stringify([settings.embedder, credentials]);
  const embedder = sharedEmbedders.get(key) ?? Embedder.open(settings, { ...credentials, onNotice });
  sharedEmbedders.set(key, embedder);
  return embedder;
}

/** Caches vectors by the model's name if it has one, since a caller may pass a new closure on every call. */
function customEmbedder(embed: Embed, name: string | undefined): Embedder {
  if (name === undefined) {
    if (!customEmbeddersByFunction.has(embed)) customEmbeddersByFunction.set(embed, Embedder.fromFunction(embed));
    return customEmbeddersByFunction.get(embed) as Embedder;
  }
  const entry: { embedder: Embedder; latest: Embed } = customEmbeddersByName.get(name) ?? {
    embedder: Embedder.fromFunction((texts): ReturnType<Embed> => entry.latest(texts), name),
    latest: embed,
  };
  entry.latest = embed;
  customEmbeddersByName.set(name, entry);
  return entry.embedder;
}
