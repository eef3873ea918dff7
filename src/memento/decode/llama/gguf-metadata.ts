import { open, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { GgufFileInfo } from "node-llama-cpp";
import { parseIfJson } from "../../../datasets/rows.js";
import { hasTrainedModel } from "../../../models/trained-files.js";
import { messageOf, RecapkitError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import type { EvictionSettings } from "../eviction/eviction.js";
import { readTrainedEviction } from "../eviction/trained-eviction.js";
import { checkGgufHeader } from "./gguf-header.js";
import type { Runtime } from "./runtime.js";

/** What a GGUF file's header says about the model. It is read before the weights are loaded. */
export type GgufMetadata = Awaited<ReturnType<typeof parseMetadata>>;

const HOW_TO_CONVERT = "For a Hugging Face model, add --engine vllm, or convert it as docs/decoding.md shows.";

/** Throws an error with a remedy unless `path` is a GGUF file. */
export async function requireGguf(path: string): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  if (!found && hasTrainedModel(dirname(path))) {
    const remedy = "With node-llama-cpp installed, rerun the same memento train. It writes the GGUF without training.";
    throw new RecapkitError("bad_model", `${path}: no such file. ${remedy} Or use --engine vllm, which needs none.`);
  }
  if (!found)
    throw new RecapkitError("bad_model", `${path}: no such file. llama.cpp takes a GGUF file. ${HOW_TO_CONVERT}`);
  if (found.isFile()) {
    const file = await open(path);
    const { buffer } = await file.read(Buffer.alloc(4), 0, 4, 0).finally(() => file.close());
    if (buffer.toString("latin1") === "GGUF") return;
  }
  const kind = found.isDirectory() ? "a folder, not a" : "not a";
  throw new RecapkitError("bad_model", `${path} is ${kind} GGUF file. ${HOW_TO_CONVERT}`);
}

export function cannotEvictError(path: string, architecture: string, reason: string): RecapkitError {
  return new RecapkitError(
    "unsupported_architecture",
    `${path} is a ${architecture} model, whose cache cannot drop a range of tokens: ${reason}. Use a model with attention in every layer, such as Qwen3, Llama, Olmo 3 or Phi-4.`,
  );
}

export async function readGgufMetadata(runtime: Runtime, path: string): Promise<GgufMetadata> {
  try {
    checkGgufHeader(path);
    return await parseMetadata(runtime, path);
  } catch (error) {
    if (error instanceof RecapkitError) throw error;
    const reason = excerpt(messageOf(error), 200);
    throw new RecapkitError("bad_model", `${path} is damaged (${reason}). Download or convert it again.`);
  }
}

async function parseMetadata({ nodeLlamaCpp, llama }: Runtime, path: string) {
  const options = { sourceType: "filesystem", logWarnings: false } as const;
  const info = await nodeLlamaCpp.readGgufFileInfo(resolve(path), options);
  const architecture = excerpt(String(info.metadata.general?.architecture));
  const insights = await nodeLlamaCpp.GgufInsights.from(info, llama);
  if (insights.isRecurrent || insights.isHybrid)
    throw cannotEvictError(path, architecture, "its recurrent layers keep one running state");
  if (!insights.isSupportedByLlamaCpp)
    throw new RecapkitError(
      "unsupported_architecture",
      `${path} is a ${architecture} model, which llama.cpp cannot run.`,
    );
  return {
    architecture,
    /** The context length that the model was trained for. */
    positions: insights.trainContextSize ?? 0,
    valuesPerToken: valuesPerToken(info),
    /** For a LongRoPE model: llama.cpp uses the long-context factors only if the cache has more cells than this. */
    shortRopePositions: info.fullTensorInfo?.some(({ name }) => name.startsWith("rope_factors_long"))
      ? info.architectureMetadata.rope?.scaling?.original_context_length
      : undefined,
    chatTemplate: info.metadata.tokenizer?.chat_template,
    trainedEviction: recordedEviction(info, path),
  };
}

/** The eviction settings that `memento train` recorded in the file. */
function recordedEviction({ metadata }: GgufFileInfo, path: string): Partial<EvictionSettings> {
  const text = (metadata as { recapkit?: { memento?: unknown } }).recapkit?.memento;
  return text === undefined ? {} : readTrainedEviction(parseIfJson(text), path);
}

/** The keys and values that one token adds to the cache, over all layers. */
function valuesPerToken({ architectureMetadata }: GgufFileInfo): number {
  const { attention, block_count: layers = 0, embedding_length: width = 0 } = architectureMetadata ?? {};
  // Some models list a count for each layer.
  const largest = (count: number | number[]): number => Math.max(...[count].flat());
  const heads = largest(attention?.head_count ?? 1);
  const { key_length = width / heads, value_length = width / heads } = attention ?? {};
  return layers * largest(attention?.head_count_kv ?? heads) * (key_length + value_length);
}
