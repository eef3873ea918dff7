import { setTimeout } from "node:timers/promises";
import { untilAborted } from "../../../support/abort.js";
import { RecapkitError } from "../../../support/errors.js";
import { findPython } from "../../../training/environment.js";
import { freeMemory } from "../cache-size.js";
import type { Capacity, OpenModel } from "../engine.js";
import { readTrainedEviction } from "../eviction/trained-eviction.js";
import type { DecodeSettings } from "../options.js";
import { VllmChild } from "./child.js";
import { VllmClient } from "./client.js";
import { type ModelDescription, toVocabulary } from "./description.js";
import { requireVllmSupports } from "./limits.js";
import { readCacheTokens } from "./metrics.js";
import { bytesPerToken, dtypeOf, serverArgs } from "./server-args.js";
import { VllmEngine } from "./vllm-engine.js";

const POLL_MS = 100;

/** Reads a model in a Python child, which `start` turns into a vLLM server with recapkit's plugin. */
export async function openVllm(settings: DecodeSettings, { slots }: Capacity): Promise<OpenModel> {
  const { signal, onNotice, vllmArgs = {} } = settings;
  if (process.platform === "win32")
    throw new RecapkitError("engine_unavailable", "vLLM does not run on Windows. Use WSL, or --engine llama.cpp.");
  const python = await findPython(settings, "vllm");
  onNotice?.(`Starting vLLM on ${settings.model}. This can take some minutes.`);
  const child = new VllmChild(python);
  try {
    const { revision, trust_remote_code } = vllmArgs;
    const describing = child.call<ModelDescription | null>("describe", settings.model, { revision, trust_remote_code });
    const model = await untilAborted(describing, signal);
    if (!model) {
      const remedy = "Check that nvidia-smi shows a GPU, or name a build for this hardware with --python.";
      throw new RecapkitError(
        "engine_unavailable",
        `The vLLM of ${python} finds no hardware that it runs on. ${remedy}`,
      );
    }
    const vocabulary = toVocabulary(model, (...args) => child.call("tokenize", ...args));
    return {
      path: model.folder,
      architecture: model.architecture,
      device: model.device,
      vocabulary,
      chatTemplate: model.chat_template ?? undefined,
      trainedEviction: model.memento ? readTrainedEviction(model.memento, settings.model) : {},
      requireSupported: ({ eviction, sampling }) => requireVllmSupports({ ...eviction, ...sampling }),
      async start(delimiters) {
        const { socketPath } = child;
        const args = serverArgs({ settings, model, delimiters, slots, socketPath, freeBytes: freeMemory() });
        const client = new VllmClient(socketPath);
        await child.call("serve", args, settings.threads ?? null, settings.tensorParallelSize ?? 1);
        const starting = AbortSignal.any(signal ? [signal, child.ended] : [child.ended]);
        while ((await client.get("/health", starting).catch(() => undefined)) === undefined) {
          starting.throwIfAborted();
          await setTimeout(POLL_MS);
        }
        child.markReady();
        const positions = JSON.parse(await client.get("/v1/models", starting)).data[0].max_model_len;
        const cacheTokens = readCacheTokens(await client.get("/metrics", starting));
        const cacheBytes = cacheTokens * bytesPerToken(settings, model);
        const dtype = child.dtype ?? dtypeOf(settings, model);
        const served = { vocabulary, delimiters, positions, cacheTokens, cacheBytes, dtype, slots };
        return new VllmEngine(child, client, served);
      },
      close: () => child.close(),
    };
  } catch (error) {
    await child.close();
    throw error;
  }
}
