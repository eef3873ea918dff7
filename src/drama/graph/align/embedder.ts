import type { HubOptions } from "../../../datasets/hub/hub-client.js";
import { resolveBaseUrl } from "../../../models/base-url.js";
import type { LocalModel } from "../../../models/embeddings/local-model.js";
import type { EmbedWrapper } from "../../../models/embeddings/openai-embed.js";
import { type Embed, VectorCache } from "../../../models/embeddings/vector-cache.js";
import { createKeyResolver, type KeyResolver, type KeySettings } from "../../../models/keys.js";
import { RecapkitError } from "../../../support/errors.js";
import { memoizedAsync } from "../../../support/memo.js";
import { calibrate, DEFAULT_EMBEDDER, knownCalibration } from "./calibration.js";
import type { ScorerSettings } from "./scorer-options.js";
import { type Calibration, GENERIC_CALIBRATION, SAGA_THRESHOLDS, type Thresholds } from "./thresholds.js";

/** This process's credentials, and a `payer` that bills hosted calls. Unlike the settings, they never go on the queue. */
export type EmbedderAccess = HubOptions & KeySettings & { keys?: KeyResolver; payer?: EmbedWrapper };

type ProfileSettings = Pick<ScorerSettings, "profile" | "thresholds">;

const TIMEOUT_MS = 30_000;
const RETRIES = 3;
/** Texts per batch, and batches in flight. Text Embeddings Inference accepts at most 32 texts per request by default. */
const BATCHING = {
  local: { size: 512, calls: 2 },
  endpoint: { size: 32, calls: 16 },
  caller: { size: 2048, calls: 4 },
};

export function checkEmbedder({ embedder, embedderUrl }: Pick<ScorerSettings, "embedder" | "embedderUrl">): void {
  if (embedderUrl === undefined) return;
  if (embedder === undefined)
    throw new RecapkitError("bad_option", "--embedder-url needs --embedder, the model's name on that server.");
  resolveBaseUrl({ baseUrl: embedderUrl });
}

/** One embedding model, with its cached vectors and its thresholds. */
export class Embedder {
  readonly calibration: () => Promise<Calibration>;

  private constructor(
    readonly name: string,
    readonly vectors: VectorCache,
    /** Finds the thresholds of a model that has no built-in ones. */
    measure: () => Promise<Calibration> = () => calibrate(vectors),
    /** Stops a local model's worker thread. */
    readonly close: () => Promise<void> = async () => {},
  ) {
    this.calibration = memoizedAsync(async () => knownCalibration(name) ?? measure());
  }

  /** Wraps a caller's `embed`. It is not calibrated, so that it never receives anything but the graphs' texts. */
  static fromFunction(embed: Embed, name = "custom"): Embedder {
    return new Embedder(name, new VectorCache(embed, BATCHING.caller), async () => GENERIC_CALIBRATION);
  }

  /** Opens a local or hosted model lazily: nothing is loaded or sent until a text needs a vector. */
  static open({ embedder, embedderUrl, threads }: ScorerSettings, access: EmbedderAccess): Embedder {
    // Validate the address now. With --queue, it would otherwise be written to Redis before it is first used.
    checkEmbedder({ embedder, embedderUrl });
    if (!embedder || !embedderUrl) return Embedder.local(embedder ?? DEFAULT_EMBEDDER, threads, access);
    const client = memoizedAsync(async () => {
      const { openAiEmbed } = await import("../../../models/embeddings/openai-embed.js");
      const keys = access.keys ?? createKeyResolver("embedder", access);
      return openAiEmbed(embedder, { baseUrl: embedderUrl, keys, timeoutMs: TIMEOUT_MS }, RETRIES, access.payer);
    });
    return new Embedder(embedder, new VectorCache(async (texts) => (await client())(texts), BATCHING.endpoint));
  }

  private static local(name: string, threads: number, access: HubOptions): Embedder {
    let loaded: LocalModel | undefined;
    const model = memoizedAsync(async () => {
      loaded = await (await import("../../../models/embeddings/local-model.js")).loadLocalModel(name, threads, access);
      return loaded;
    });
    const vectors = new VectorCache(async (texts) => (await model()).embed(texts), BATCHING.local);
    return new Embedder(name, vectors, undefined, async () => loaded?.close());
  }

  async thresholds({ profile, thresholds = {} }: ProfileSettings): Promise<Thresholds> {
    const given = Object.fromEntries(Object.entries(thresholds).filter(([, value]) => value !== undefined));
    const calibration = profile === "saga" ? GENERIC_CALIBRATION : await this.calibration();
    const all = { ...SAGA_THRESHOLDS, ...calibration, ...given };
    if (all.actionFloor >= all.actionFull)
      throw new RecapkitError("bad_option", "--thresholds: actionFloor must be below actionFull.");
    return all;
  }
}
