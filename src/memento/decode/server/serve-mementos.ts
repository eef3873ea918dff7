import { basename, dirname, parse, resolve } from "node:path";
import { Registry } from "prom-client";
import { SHARED_LIMITS } from "../../../http/limits.js";
import { addGauge } from "../../../http/metrics.js";
import type { RunningServer } from "../../../http/server.js";
import { startServer } from "../../../http/start-server.js";
import { GGUF_FILE } from "../../../models/trained-files.js";
import { weightsDigest } from "../../../models/weights-digest.js";
import { shortHashOf } from "../../../support/hash.js";
import { parseOptions, snakeCased } from "../../../support/options/declare.js";
import { Decoder } from "../decoder.js";
import type { DecoderInfo } from "../decoder-info.js";
import { CompletionHandler } from "./completion-handler.js";
import { addDecodeMetrics } from "./metrics.js";
import { type MementoServerOptions, mementoServerOptions } from "./options.js";
import { decodeRoutes } from "./routes.js";
import { LIMITS } from "./schemas.js";

/**
 * Starts an OpenAI-compatible server that evicts finished blocks, and resolves once it can answer. docs/decoding.md has
 * its routes.
 *
 * @example const { url, close } = await serveMementos({ model: "memento.gguf", port: 0 });
 */
export async function serveMementos(options: MementoServerOptions): Promise<RunningServer & { model: DecoderInfo }> {
  const settings = parseOptions(mementoServerOptions, options);
  const { maxNumSeqs, maxPending, servedModelName = defaultModelName(settings.model) } = settings;
  const decoder = await Decoder.open(settings, { slots: maxNumSeqs, swapBytes: settings.swapSpace * 1e9 });
  try {
    const registry = new Registry();
    const metrics = addDecodeMetrics(registry, decoder);
    const handler = new CompletionHandler(decoder, metrics, { ...settings, servedModelName });
    addGauge(registry, "choices_pending", "Choices in flight.", () => handler.pending);
    const { temperature, topP, topK, maxTokens } = settings;
    const about = {
      model: servedModelName,
      ...decoder.info,
      sampling: snakeCased({ temperature, topP, topK, maxTokens }),
      limits: snakeCased({ maxBodyBytes: SHARED_LIMITS.bodyBytes, maxN: LIMITS.choices, maxNumSeqs, maxPending }),
    };
    const digest = shortHashOf([await weightsDigest(settings.model), decoder.eviction, about.sampling]);
    const server = await startServer(
      {
        title: "recapkit mementos",
        routes: decodeRoutes(handler, servedModelName, decoder.positions, digest),
        registry,
        maxBodyBytes: SHARED_LIMITS.bodyBytes,
        about: () => ({ ...about, pending: handler.pending, cache_tokens_used: decoder.engine.load.cells }),
        release: () => decoder.close(),
      },
      settings,
    );
    return { ...server, model: decoder.info };
  } catch (error) {
    await decoder.close();
    throw error;
  }
}

/** Every training writes a model.gguf, and clients cache replies by model name, so it takes its folder's name. */
function defaultModelName(path: string): string {
  return (basename(path) === GGUF_FILE && basename(dirname(resolve(path)))) || parse(path).name;
}
