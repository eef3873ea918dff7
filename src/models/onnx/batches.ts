import type { Runtime } from "./runtime.js";
import type { Tokens } from "./tokenize.js";

/** Tokens in a batch, padding included. */
const BATCH_TOKENS = { cuda: 8192, cpu: 512, wasm: 512 };

/** Sequences to run together. The first is the longest, and gives the length to pad to. */
export type Batch = Tokens[];

/**
 * Runs sequences in batches, and returns the results in order. A GPU wants large batches, and gets padded ones. On a CPU,
 * padding costs time and changes a result's last digits, so a batch's sequences are equally long.
 */
export async function runInBatches<Result>(
  sequences: Tokens[],
  device: Runtime["device"],
  run: (batch: Batch) => Promise<Result[]>,
): Promise<Result[]> {
  const lengthOf = (index: number): number => sequences[index].ids.length;
  const order = [...sequences.keys()].sort((a, b) => lengthOf(b) - lengthOf(a));
  const results = new Array<Result>(sequences.length);
  for (let start = 0; start < order.length; ) {
    const length = lengthOf(order[start]);
    const batch = order
      .slice(start, start + Math.ceil(BATCH_TOKENS[device] / length))
      .filter((index) => device === "cuda" || lengthOf(index) === length);
    const answers = await run(batch.map((index) => sequences[index]));
    for (const [row, index] of batch.entries()) results[index] = answers[row];
    start += batch.length;
  }
  return results;
}
