import type { HubOptions } from "../../../datasets/hub/hub-client.js";
import { baseUrlOf } from "../../../models/base-url.js";
import type { LocalModel } from "../../../models/embeddings/local-model.js";
import type { Payer } from "../../../models/embeddings/openai-embed.js";
import { type Embed, VectorCache } from "../../../models/embeddings/vector-cache.js";
import { type KeyOwner, type Keys, keysFor } from "../../../models/keys.js";
import { RecapkitError } from "../../../support/errors.js";
import { untilSuccess } from "../../../support/memo.js";
import { Aligner, type ProfileName } from "./aligner.js";
import type { Alignment } from "./alignment.js";
import { calibrate, DEFAULT_EMBEDDER, GENERIC, knownCalibration } from "./calibration.js";
import type { ScorerSettings } from "./scorer-options.js";
import { type Calibration, PUBLISHED, type Thresholds } from "./thresholds.js";

/** What this process was given. The settings may come from elsewhere, so they have no say in who gets a key. */
export type EmbedderAccess = HubOptions & KeyOwner & { keys?: Keys; payer?: Payer };

const ENDPOINT = { timeoutMs: 30_000, retries: 3 };
/** Text Embeddings Inference takes no more than 32 texts in a request unless it is told to. */
const BATCHING = {
  local: { size: 512, calls: 2 },
  endpoint: { size: 32, calls: 16 },
  caller: { size: 2048, calls: 4 },
};

export function checkEmbedder({ embedder, embedderUrl }: Pick<ScorerSettings, "embedder" | "embedderUrl">): void {
  if (embedderUrl === undefined) return;
  if (embedder === undefined)
    throw new RecapkitError("bad_option", "--embedder-url needs --embedder, the model's name on that server.");
  baseUrlOf({ baseUrl: embedderUrl });
}

/** One embedding model, with all that depends on it: its vectors, its thresholds and its prepared references. */
export class Embedder {
  readonly calibration: () => Promise<Calibration>;
  private readonly aligners: Partial<Record<ProfileName, Promise<Aligner>>> = {};

  private constructor(
    readonly name: string,
    readonly vectors: VectorCache,
    unknown: () => Promise<Calibration> = () => calibrate(vectors),
    /** Ends a local model's thread. */
    readonly close: () => Promise<void> = async () => {},
  ) {
    this.calibration = untilSuccess(async () => knownCalibration(name) ?? unknown());
  }

  /** A caller's function is given nothing but the graphs' texts, so it is not calibrated. */
  static ofFunction(embed: Embed, name = "custom"): Embedder {
    return new Embedder(name, new VectorCache(embed, BATCHING.caller), async () => GENERIC);
  }

  /** Nothing is loaded or sent until a text needs a vector. */
  static open({ embedder, embedderUrl, threads }: ScorerSettings, hooks: EmbedderAccess): Embedder {
    // Now, since with a queue the address would reach Redis before anything is embedded.
    checkEmbedder({ embedder, embedderUrl });
    if (!embedder || !embedderUrl) return Embedder.local(embedder ?? DEFAULT_EMBEDDER, threads, hooks);
    const client = untilSuccess(async () => {
      const { openAiEmbed } = await import("../../../models/embeddings/openai-embed.js");
      return openAiEmbed(
        embedder,
        {
          baseUrl: embedderUrl,
          keys: hooks.keys ?? keysFor("embedder", hooks),
          timeoutMs: ENDPOINT.timeoutMs,
        },
        ENDPOINT.retries,
        hooks.payer,
      );
    });
    return new Embedder(embedder, new VectorCache(async (texts) => (await client())(texts), BATCHING.endpoint));
  }

  private static local(name: string, threads: number, hooks: HubOptions): Embedder {
    let loaded: LocalModel | undefined;
    const model = untilSuccess(async () => {
      loaded = await (await import("../../../models/embeddings/local-model.js")).loadLocalModel(name, threads, hooks);
      return loaded;
    });
    const vectors = new VectorCache(async (texts) => (await model()).embed(texts), BATCHING.local);
    return new Embedder(name, vectors, undefined, async () => loaded?.close());
  }

  async thresholds({ profile, thresholds = {} }: Pick<ScorerSettings, "profile" | "thresholds">): Promise<Thresholds> {
    const given = Object.fromEntries(Object.entries(thresholds).filter(([, value]) => value !== undefined));
    const all = { ...PUBLISHED, ...(profile === "saga" ? GENERIC : await this.calibration()), ...given };
    if (all.actionFloor >= all.actionFull || all.labelFloor >= all.labelFull)
      throw new RecapkitError(
        "bad_option",
        "--thresholds: actionFloor must be below actionFull, and labelFloor below labelFull.",
      );
    return all;
  }

  async align(
    reference: unknown,
    candidate: unknown,
    settings: Pick<ScorerSettings, "profile" | "thresholds">,
  ): Promise<Alignment> {
    const aligner = this.aligners[settings.profile] ?? Aligner.of(settings.profile, this.vectors);
    this.aligners[settings.profile] = aligner;
    return (await aligner).align(reference, candidate, await this.thresholds(settings));
  }
}
