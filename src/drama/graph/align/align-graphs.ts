import { LRUCache } from "lru-cache";
import { z } from "zod";
import { Classifier } from "../../../models/classifier/classifier.js";
import type { Classify } from "../../../models/classifier/classify.js";
import type { Embed } from "../../../models/embeddings/vector-cache.js";
import type { KeySettings } from "../../../models/keys.js";
import { parseOptions } from "../../../support/options/declare.js";
import { callback } from "../../../support/options/values.js";
import type { SceneGraph } from "../schema.js";
import type { Alignment } from "./alignment.js";
import { Embedder } from "./embedder.js";
import { Scorer } from "./scorer.js";
import { type ScorerOptions, type ScorerSettings, scorerOptions } from "./scorer-options.js";

export interface AlignOptions extends ScorerOptions {
  /** Replaces the local model, returning one vector per text. `embedder` then names its model, and keys its cache. */
  embed?: (texts: string[]) => Promise<ArrayLike<number>[]>;
  /** Replaces the local entailment model, returning two probabilities per pair. `classifier` then keys its cache. */
  classify?: Classify;
}

const alignOptions = z.strictObject({ ...scorerOptions, embed: callback<Embed>(), classify: callback<Classify>() });

type SharedSettings = ScorerSettings & KeySettings & { embed?: Embed; classify?: Classify };

const embedders = new Map<string, Embedder>();
const classifiers = new Map<string, Classifier>();
const customEmbedder = cachedByName<string, ArrayLike<number>, Embedder>(Embedder.fromFunction);
const customClassifier = cachedByName(Classifier.fromFunction);

/**
 * Scores a candidate scene graph against a reference, and says what matched. The models' answers are kept between calls.
 * It rejects with a `RecapkitError`, and never gives 0, if a graph is malformed, the reference is empty or a model fails.
 *
 * @example const { reward, missing } = await alignGraphs(reference, candidate);
 */
export async function alignGraphs(
  reference: SceneGraph,
  candidate: SceneGraph,
  options: AlignOptions = {},
): Promise<Alignment> {
  const settings = parseOptions(alignOptions, options);
  return sharedScorer(settings).score({ graph: reference }, { graph: candidate }, settings);
}

/** Returns a scorer whose models are shared by the whole process, so that each is loaded once. Do not close it. */
export function sharedScorer(settings: SharedSettings, onNotice?: (message: string) => void): Scorer {
  const { baseUrl, apiKey, embed, embedder, embedderUrl, embedderKey } = settings;
  const { classify, classifier, classifierUrl, classifierKey } = settings;
  const shared = <Model>(models: Map<string, Model>, name: unknown, access: object, open: () => Model): Model => {
    const key = JSON.stringify([name, access]);
    const model = models.get(key) ?? open();
    models.set(key, model);
    return model;
  };
  const forEmbedder = embedderUrl ? { baseUrl, apiKey, embedderUrl, embedderKey } : {};
  const forClassifier = classifierUrl ? { baseUrl, apiKey, classifierUrl, classifierKey } : {};
  return new Scorer(
    embed
      ? customEmbedder(embed, embedder)
      : shared(embedders, embedder, forEmbedder, () => Embedder.open(settings, { ...forEmbedder, onNotice })),
    classify
      ? customClassifier(classify, classifier)
      : shared(classifiers, classifier, forClassifier, () => Classifier.open(settings, { ...forClassifier, onNotice })),
  );
}

/** Keeps a caller's model, and so its cache, by name if it has one, since a caller may pass a new closure every time. */
function cachedByName<Input, Output, Model extends object>(
  wrap: (call: (inputs: Input[]) => Promise<Output[]>, name?: string) => Model,
): (call: (inputs: Input[]) => Promise<Output[]>, name: string | undefined) => Model {
  type Call = (inputs: Input[]) => Promise<Output[]>;
  const byName = new LRUCache<string, { model: Model; latest: Call }>({ max: 8 });
  const byFunction = new WeakMap<Call, Model>();
  return (call, name) => {
    if (name === undefined) {
      if (!byFunction.has(call)) byFunction.set(call, wrap(call));
      return byFunction.get(call) as Model;
    }
    const entry: { model: Model; latest: Call } = byName.get(name) ?? {
      model: wrap((inputs): Promise<Output[]> => entry.latest(inputs), name),
      latest: call,
    };
    entry.latest = call;
    byName.set(name, entry);
    return entry.model;
  };
}
