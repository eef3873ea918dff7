// Reads a large table's files on a thread of its own, so that the server goes on answering.
import { once } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { fileEntries, inBatches } from "./entries.js";

export interface IndexTask {
  files: string[];
  expected: readonly string[];
  encoding: string;
  module: string;
  name: string;
}

const { files, module, name, ...options }: IndexTask = workerData;
const port = parentPort as MessagePort;
for await (const batch of inBatches(fileEntries(files, options, (await import(module))[name]))) {
  port.postMessage(batch);
  await once(port, "message");
}
