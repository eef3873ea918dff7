// Turns a batch into a model's input tensors.
import { LRUCache } from "lru-cache";
import type * as Ort from "onnxruntime-web";
import type { Batch } from "./batches.js";
import type { Runtime } from "./runtime.js";
import type { Safetensors } from "./safetensors.js";

export type Feed = (batch: Batch) => Record<string, Ort.Tensor>;

const CACHED_TOKENS = 4096;

/** Feeds a published ONNX model, which takes token ids under the `names` that Transformers gives them. */
export function tokenFeed({ Tensor }: Runtime, names: readonly string[], padId = 0): Feed {
  return (batch) => {
    const { length } = batch[0].ids;
    const tensor = (name: string): Ort.Tensor => {
      const values = new BigInt64Array(batch.length * length).fill(BigInt(name === "input_ids" ? padId : 0));
      for (const [row, { ids, types }] of batch.entries()) {
        const inputs: Record<string, number[]> = {
          input_ids: ids,
          token_type_ids: types,
          attention_mask: ids.map(() => 1),
          position_ids: [...ids.keys()],
        };
        if (!inputs[name]) throw new Error(`it takes an unknown input, ${name}`);
        values.set(inputs[name].map(BigInt), row * length);
      }
      return new Tensor("int64", values, [batch.length, length]);
    };
    return Object.fromEntries(names.map((name) => [name, tensor(name)]));
  };
}

/**
 * Feeds a model of our own assembly with `vectors`, the token embeddings, and `mask`, which is 0 for padding and
 * otherwise 1. The embeddings are read from disk, so their table, most of a multilingual model, is never in memory.
 */
export function vectorFeed({ Tensor }: Runtime, weights: Safetensors, width: number): Feed {
  const rows = new LRUCache<number, Float32Array>({
    max: CACHED_TOKENS,
    memoMethod: (id) => weights.row("embeddings.word_embeddings.weight", id, width),
  });
  return (batch) => {
    const { length } = batch[0].ids;
    const vectors = new Float32Array(batch.length * length * width);
    const mask = new Int32Array(batch.length * length);
    for (const [row, { ids }] of batch.entries()) {
      mask.fill(1, row * length, row * length + ids.length);
      for (const [place, id] of ids.entries()) vectors.set(rows.memo(id), (row * length + place) * width);
    }
    return {
      vectors: new Tensor(vectors, [batch.length, length, width]),
      mask: new Tensor(mask, [batch.length, length]),
    };
  };
}
