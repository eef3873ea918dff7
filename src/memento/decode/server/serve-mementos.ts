import { Registry } from "prom-client";
import { SHARED_LIMITS } from "../../../http/limits.js";
import { addGauge } from "../../../http/metrics.js";
import type { RunningServer } from "../../../http/server.js";
import { startServer } from "../../../http/start-server.js";
import { weightsDigest } from "../../../models/weights-digest.js";
import { RecapkitError } from "../../../support/errors.js";
import { shortHashOf } from "../../../support/hash.js";
import { parseOptions, snakeCased } from "../../../support/options/declare.js";
import { chooseEngine, modelName } from "../choose-engine.js";
import { Decoder } from "../decoder.js";
import type { DecoderInfo } from "../decoder-info.js";
import { DEFAULT_SWAP_GB, SLOTS } from "../options.js";
import { CompletionHandler } from "./completion-handler.js";
import { addDecodeMetrics } from "./metrics.js";
import { type MementoServerOptions, mementoServerOptions } from "./options.js";
import { decodeRoutes } from "./routes.js";
import { LIMITS } from "./schemas.js";

interface MementoServer extends RunningServer {
  model: DecoderInfo;
  /** Resolves, with the cause, if vLLM dies. The server then answers 503 until it is closed. */
  failure: Promise<Error>;
}

/**
 * Starts an OpenAI-compatible server that evicts finished blocks, and resolves once it can answer. docs/decoding.md has
 * its routes.
 *
 * @example const { url, close } = await serveMementos({ model: "memento.gguf", port: 0 });
 */
export async function serveMementos(options: MementoServerOptions): Promise<MementoServer> {
  const settings = parseOptions(mementoServerOptions, options);
  const choice = chooseEngine(settings);
  const { usual, most } = SLOTS[choice.engine];
  const { maxNumSeqs = usual, swapSpace = DEFAULT_SWAP_GB, maxPending, servedModelName = modelName(choice) } = settings;
  if (maxNumSeqs > most) throw new RecapkitError("bad_option", `--max-num-seqs: ${choice.engine} takes up to ${most}.`);
  const decoder = await Decoder.open(settings, { slots: maxNumSeqs, swapBytes: swapSpace * 1e9 });
  try {
    const registry = new Registry();
    const metrics = addDecodeMetrics(registry, decoder.engine);
    const handler = new CompletionHandler(decoder, metrics, { ...settings, servedModelName });
    addGauge(registry, "choices_pending", "Choices in flight.", () => handler.pending);
    const { temperature, topP, topK, maxTokens } = settings;
    const about = {
      model: servedModelName,
      ...decoder.info,
      sampling: snakeCased({ temperature, topP, topK, maxTokens }),
      limits: snakeCased({ maxBodyBytes: SHARED_LIMITS.bodyBytes, maxN: LIMITS.choices, maxNumSeqs, maxPending }),
    };
    const digest = shortHashOf([await weightsDigest(decoder.model.path), decoder.eviction, about.sampling]);
    const server = await startServer(
      {
        title: "recapkit mementos",
        routes: decodeRoutes(handler, servedModelName, decoder.engine.positions, digest),
        registry,
        maxBodyBytes: SHARED_LIMITS.bodyBytes,
        about: async () => ({
          ...about,
          pending: handler.pending,
          cache_tokens_used: (await decoder.engine.load()).cells,
        }),
        failure: () => handler.failure,
        release: () => decoder.close(),
      },
      settings,
    );
    return { ...server, model: decoder.info, failure: decoder.engine.failure };
  } catch (error) {
    await decoder.close();
    throw error;
  }
}
