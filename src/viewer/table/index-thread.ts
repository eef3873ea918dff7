// Reads a large table's files on a thread of its own, so that the server goes on answering.
import { once } from "node:events";
import { constants, setPriority } from "node:os";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";

export interface IndexTask {
  files: string[];
  expected: readonly string[];
  encoding: string;
  module: string;
  name: string;
}

// Pages come first. Only Linux gives a thread a priority of its own.
if (process.platform === "linux") setPriority(constants.priority.PRIORITY_LOW);

const { fileEntries, inBatches } = await import("./entries.js");
const { files, module, name, ...options }: IndexTask = workerData;
const port = parentPort as MessagePort;
for await (const batch of inBatches(fileEntries(files, options, (await import(module))[name]))) {
  port.postMessage(batch);
  await once(port, "message");
}
