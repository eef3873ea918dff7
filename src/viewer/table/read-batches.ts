import { on } from "node:events";
import { statSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { sum } from "../../support/numbers.js";
import { derivedEntries, type Entry, fileEntries, inBatches } from "./entries.js";
import type { IndexTask } from "./index-thread.js";
import type { RowSource } from "./table-spec.js";

/** Smaller tables are read on the main thread, which is faster than starting a worker. */
const THREAD_BYTES = 2 ** 21;

/** Reads a table's rows in order, as batches of index entries. */
export function readBatches(source: RowSource, encoding: string, signal: AbortSignal): AsyncIterable<Entry[]> {
  const { files, summarise } = source;
  if ("derive" in source) return inBatches(derivedEntries(source.derive(signal), summarise.run));
  const { expected } = source;
  if (sum(files.map((file) => statSync(file).size)) < THREAD_BYTES)
    return inBatches(fileEntries(files, { expected, encoding, signal }, summarise.run));
  return fromThread({ files, expected, encoding, module: summarise.module, name: summarise.run.name }, signal);
}

async function* fromThread(workerData: IndexTask, signal: AbortSignal): AsyncGenerator<Entry[]> {
  const worker = new Worker(new URL("index-thread.js", import.meta.url), { workerData, execArgv: [] });
  try {
    for await (const [batch] of on(worker, "message", { signal, close: ["exit"] })) {
      worker.postMessage("next");
      yield batch;
    }
  } finally {
    await worker.terminate();
  }
}
