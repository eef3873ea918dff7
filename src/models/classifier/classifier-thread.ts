import { readFileSync } from "node:fs";
import { Tokenizer } from "@huggingface/tokenizers";
import { openSession } from "../onnx/runtime.js";
import { Safetensors } from "../onnx/safetensors.js";
import type { Inference, TextPair } from "./classify.js";
import type { DebertaConfig } from "./deberta-config.js";
import { debertaOnnx, relativePositions } from "./deberta-onnx.js";

export interface ClassifierTask {
  files: { weights: string; tokenizer: string; config: DebertaConfig; labels: Inference };
  threads: number;
  pairs: TextPair[];
}

let classifier: ReturnType<typeof load> | undefined;

export default async function classify({ files, threads, pairs }: ClassifierTask): Promise<Inference[]> {
  classifier ??= load(files, threads);
  const run = await classifier;
  const inferences: Inference[] = [];
  for (const pair of pairs) inferences.push(await run(pair));
  return inferences;
}

async function load({ config, labels, ...files }: ClassifierTask["files"], threads: number) {
  const weights = new Safetensors(files.weights, "deberta.");
  const { ort, session } = await openSession(() => debertaOnnx(weights, config, "int8"), threads);
  const tokenizer = new Tokenizer(JSON.parse(readFileSync(files.tokenizer, "utf8")), {});
  const width = config.hidden_size;
  return async ({ premise, hypothesis }: TextPair): Promise<Inference> => {
    const ids = tokenizer.encode(premise, { text_pair: hypothesis }).ids.slice(-512);
    const { length } = ids;
    const vectors = new Float32Array(length * width);
    for (const [place, id] of ids.entries())
      weights.readRow("embeddings.word_embeddings.weight", id, vectors.subarray(place * width, (place + 1) * width));
    const positions = relativePositions(config, length);
    const outputs = await session.run({
      vectors: new ort.Tensor(vectors, [1, length, width]),
      mask: new ort.Tensor(new Float32Array(length).fill(1), [1, length]),
      firstRow: new ort.Tensor("int64", [positions.firstRow], [1]),
      endRow: new ort.Tensor("int64", [positions.endRow], [1]),
      queryIndex: new ort.Tensor(positions.queryIndex, [length, length]),
      keyIndex: new ort.Tensor(positions.keyIndex, [length, length]),
    });
    const odds = Array.from(outputs[session.outputNames[0]].data as Float32Array, Math.exp);
    const total = odds.reduce((sum, value) => sum + value);
    return { entailment: odds[labels.entailment] / total, contradiction: odds[labels.contradiction] / total };
  };
}
