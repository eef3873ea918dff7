// A worker thread that reads and summarises a large table's files, so that the server stays responsive.
import { once } from "node:events";
import { constants, setPriority } from "node:os";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";

export interface IndexTask {
  files: string[];
  expected: readonly string[];
  encoding: string;
  /** The module's URL and the `name` of its exported function that summarises a row. */
  module: string;
  name: string;
}

// Serving pages takes priority. Only Linux can lower the priority of a single thread.
if (process.platform === "linux") setPriority(constants.priority.PRIORITY_LOW);

const { fileEntries, inBatches } = await import("./entries.js");
const { files, module, name, ...options }: IndexTask = workerData;
const port = parentPort as MessagePort;
for await (const batch of inBatches(fileEntries(files, options, (await import(module))[name]))) {
  port.postMessage(batch);
  await once(port, "message");
}
