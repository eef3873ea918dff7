import { readFileSync } from "node:fs";
import { runInBatches } from "../onnx/batches.js";
import { type Feed, tokenFeed, vectorFeed } from "../onnx/feeds.js";
import { floatLinears } from "../onnx/graph.js";
import { int8Linears } from "../onnx/int8-linear.js";
import type { ModelFiles } from "../onnx/model-files.js";
import { serveModel } from "../onnx/model-thread.js";
import type { Runtime } from "../onnx/runtime.js";
import { Safetensors } from "../onnx/safetensors.js";
import { loadTokenizer } from "../onnx/tokenize.js";
import type { Classify, Inference } from "./classify.js";
import type { DebertaConfig } from "./deberta-config.js";
import { debertaOnnx } from "./deberta-onnx.js";
import { relativePositions } from "./deberta-positions.js";

export interface ClassifierFiles extends ModelFiles {
  /** Absent for a published ONNX model. */
  deberta?: DebertaConfig;
  /** Each label's place among the logits. */
  labels: Record<keyof Inference, number>;
  padId: number;
}

export default serveModel(loadClassifier, { premise: "It is ready.", hypothesis: "It works." });

export async function loadClassifier(files: ClassifierFiles, runtime: Runtime): Promise<Classify> {
  const { session, feed } = await (files.deberta
    ? openDeberta(files, files.deberta, runtime)
    : openPublished(files, runtime));
  const tokenize = loadTokenizer(files);
  return (pairs) =>
    runInBatches(
      pairs.map(({ premise, hypothesis }) => tokenize(premise, hypothesis)),
      runtime.device,
      async (batch) => {
        const { data, dims } = await session.run(feed(batch));
        if (!(data instanceof Float32Array) || dims.length !== 2)
          throw new Error("its output is not a classifier's logits");
        return batch.map((_, row) => inferenceOf(data.subarray(row * dims[1], (row + 1) * dims[1]), files.labels));
      },
    );
}

function inferenceOf(logits: Float32Array, labels: ClassifierFiles["labels"]): Inference {
  const largest = Math.max(...logits);
  const odds = Array.from(logits, (logit) => Math.exp(logit - largest));
  const total = odds.reduce((sum, value) => sum + value);
  const [entailment, contradiction] = [odds[labels.entailment] / total, odds[labels.contradiction] / total];
  if (Number.isNaN(entailment + contradiction)) throw new Error("the classifier gave no number for a label");
  return { entailment, contradiction };
}

async function openPublished({ weights, padId }: ClassifierFiles, runtime: Runtime) {
  const session = await runtime.open(readFileSync(weights.path));
  return { session, feed: tokenFeed(runtime, session.inputNames, padId) };
}

async function openDeberta(files: ClassifierFiles, config: DebertaConfig, runtime: Runtime) {
  const { Tensor, device } = runtime;
  const weights = new Safetensors(files.weights.path, "deberta.");
  const linears = device === "cuda" ? floatLinears : await int8Linears(runtime);
  const session = await runtime.open(debertaOnnx(weights, config, linears));
  const vectors = vectorFeed(runtime, weights, config.hidden_size);
  const feed: Feed = (batch) => {
    const { length } = batch[0].ids;
    const { firstRow, endRow, queryIndex, keyIndex } = relativePositions(config, length);
    return {
      ...vectors(batch),
      firstRow: new Tensor("int64", [firstRow], [1]),
      endRow: new Tensor("int64", [endRow], [1]),
      queryIndex: new Tensor(queryIndex, [length, length]),
      keyIndex: new Tensor(keyIndex, [length, length]),
    };
  };
  return { session, feed };
}
