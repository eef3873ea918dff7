import { readFileSync } from "node:fs";
import { Tokenizer } from "@huggingface/tokenizers";
import type * as Ort from "onnxruntime-web";
import { codeOf } from "../../support/errors.js";
import { Safetensors } from "../onnx/safetensors.js";
import { type BertConfig, bertOnnx } from "./bert-onnx.js";
import type { ModelFiles } from "./model-files.js";

export interface EncoderTask {
  files: ModelFiles;
  threads: number;
  texts: string[];
}

export interface EncoderReply {
  vectors: Float32Array[];
  runtime: "native" | "wasm";
}

const BATCH_TOKENS = 1024;

let encoder: ReturnType<typeof load> | undefined;

/** The worker thread's entry point: embeds texts with one model. Texts are batched by length, so none is padded. */
export default async function encode({ files, threads, texts }: EncoderTask): Promise<EncoderReply> {
  encoder ??= load(files, threads);
  const { runtime, tokenize, run } = await encoder;
  const tokens = texts.map(tokenize);
  const vectors: Float32Array[] = [];
  for (const length of new Set(tokens.map((ids) => ids.length))) {
    const remaining = [...tokens.keys()].filter((index) => tokens[index].length === length);
    while (remaining.length > 0) {
      const batch = remaining.splice(0, Math.ceil(BATCH_TOKENS / length));
      const states = await run(batch.map((index) => tokens[index]));
      for (const [row, index] of batch.entries()) vectors[index] = pool(states, row, files.pooling);
    }
  }
  return { vectors, runtime };
}

/** Pools one text's hidden states into a vector. A sum serves as the mean, since vectors are normalised later. */
function pool({ data, dims }: Ort.Tensor, row: number, pooling: ModelFiles["pooling"]): Float32Array {
  const [, length, width] = dims;
  const vector = new Float32Array(width);
  for (let token = 0; token < (pooling === "first" ? 1 : length); token++) {
    const start = (row * length + token) * width;
    for (let at = 0; at < width; at++) vector[at] += (data as Float32Array)[start + at];
  }
  return vector;
}

async function load(files: ModelFiles, threads: number) {
  const { ort, runtime } = await loadRuntime(threads);
  const tokenizer = new Tokenizer(JSON.parse(readFileSync(files.tokenizer, "utf8")), files.tokenizerConfig as object);
  const config = files.config as BertConfig;
  const weights = files.weights.format === "safetensors" ? new Safetensors(files.weights.path, "bert.") : undefined;
  const session = await ort.InferenceSession.create(
    weights ? bertOnnx(weights, config) : readFileSync(files.weights.path),
    {
      intraOpNumThreads: threads,
      logSeverityLevel: 3,
      // A thread that spins between runs takes a core from the server.
      extra: { session: { intra_op: { allow_spinning: "0" } } },
    },
  );
  const feed = weights ? vectorFeed(ort, weights, config.hidden_size) : tokenFeed(ort, session.inputNames);
  return {
    runtime,
    tokenize: (text: string): number[] => {
      // No token has 32 characters, so this cut loses nothing and saves the tokenizer's time.
      const { ids } = tokenizer.encode(text.slice(0, files.maxTokens * 32));
      return ids.length > files.maxTokens ? [...ids.slice(0, files.maxTokens - 1), ids[ids.length - 1]] : ids;
    },
    /** Returns the hidden states for a batch of equally long token sequences. */
    run: async (batch: number[][]) => (await session.run(feed(batch)))[session.outputNames[0]],
  };
}

async function loadRuntime(threads: number): Promise<{ ort: typeof Ort; runtime: EncoderReply["runtime"] }> {
  try {
    return { ort: (await import("onnxruntime-node")) as unknown as typeof Ort, runtime: "native" };
  } catch (error) {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    const ort = await import("onnxruntime-web");
    ort.env.wasm.numThreads = threads;
    return { ort, runtime: "wasm" };
  }
}

type Feed = (batch: number[][]) => Record<string, Ort.Tensor>;

/** Builds the inputs of a published ONNX model, which takes token ids. */
function tokenFeed(ort: typeof Ort, names: readonly string[]): Feed {
  return (batch) => {
    const ids = BigInt64Array.from(batch.flat(), BigInt);
    const values = (name: string): BigInt64Array =>
      name === "input_ids" ? ids : new BigInt64Array(ids.length).fill(name === "attention_mask" ? 1n : 0n);
    const shape = [batch.length, batch[0].length];
    return Object.fromEntries(names.map((name) => [name, new ort.Tensor("int64", values(name), shape)]));
  };
}

/** Builds the input of `bertOnnx`'s model. Token embeddings are read from disk, so their table is never in memory. */
function vectorFeed(ort: typeof Ort, weights: Safetensors, width: number): Feed {
  const positions = weights.tensor("embeddings.position_embeddings.weight").values;
  const segment = weights.tensor("embeddings.token_type_embeddings.weight").values;
  return (batch) => {
    const { length } = batch[0];
    const values = new Float32Array(batch.length * length * width);
    for (const [place, id] of batch.flat().entries()) {
      const vector = values.subarray(place * width, (place + 1) * width);
      weights.readRow("embeddings.word_embeddings.weight", id, vector);
      for (let at = 0; at < width; at++) vector[at] += segment[at] + positions[(place % length) * width + at];
    }
    return { vectors: new ort.Tensor("float32", values, [batch.length, length, width]) };
  };
}
