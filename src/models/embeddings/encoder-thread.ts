import { readFileSync } from "node:fs";
import type * as Ort from "onnxruntime-web";
import { runInBatches } from "../onnx/batches.js";
import { tokenFeed, vectorFeed } from "../onnx/feeds.js";
import type { ModelFiles } from "../onnx/model-files.js";
import { type RunModel, serveModel } from "../onnx/model-thread.js";
import type { Runtime } from "../onnx/runtime.js";
import { Safetensors } from "../onnx/safetensors.js";
import { loadTokenizer } from "../onnx/tokenize.js";
import { type BertConfig, bertOnnx } from "./bert-onnx.js";

export interface EncoderFiles extends ModelFiles {
  config: unknown;
  pooling: "mean" | "first";
}

export default serveModel(loadEncoder, "Ready.");

export async function loadEncoder(files: EncoderFiles, runtime: Runtime): Promise<RunModel<string, Float32Array>> {
  const config = files.config as BertConfig;
  const weights = files.weights.format === "safetensors" ? new Safetensors(files.weights.path, "bert.") : undefined;
  const session = await runtime.open(weights ? bertOnnx(weights, config) : readFileSync(files.weights.path));
  const feed = weights ? vectorFeed(runtime, weights, config.hidden_size) : tokenFeed(runtime, session.inputNames);
  const tokenize = loadTokenizer(files);
  return (texts) =>
    runInBatches(
      texts.map((text) => tokenize(text)),
      runtime.device,
      async (batch) => {
        const states = await session.run(feed(batch));
        return batch.map(({ ids }, row) => sumStates(states, row, files.pooling === "first" ? 1 : ids.length));
      },
    );
}

/** Sums the hidden states of a text's first `count` tokens. A sum serves as the mean, since vectors are normalised later. */
function sumStates({ data, dims }: Ort.Tensor, row: number, count: number): Float32Array {
  const [, length, width] = dims;
  const vector = new Float32Array(width);
  for (let token = 0; token < count; token++) {
    const start = (row * length + token) * width;
    for (let at = 0; at < width; at++) vector[at] += (data as Float32Array)[start + at];
  }
  return vector;
}
