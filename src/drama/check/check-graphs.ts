import { runOnThread } from "../../jobs/scheduling/threads.js";
import { type Fault, fatalError, RecapkitError, RowError, rowFaultOrThrow } from "../../support/errors.js";
import type { GraphFiles } from "../annotations/find-dataset.js";
import { findGraphFault } from "../annotations/graph-fault.js";
import { readGraphs } from "../graph/graph-files.js";

/** Maps each graph's id to its fault, if any. It runs on a worker thread, while the main thread reads the rows. */
export async function checkGraphs(graphs: GraphFiles, signal: AbortSignal): Promise<Map<string, Fault | undefined>> {
  try {
    return await runOnThread({ module: import.meta.url, run: readGraphFaults }, [graphs], signal);
  } catch (error) {
    throw fatalError(rowFaultOrThrow(error));
  }
}

export async function readGraphFaults({ files, encoding }: GraphFiles): Promise<Map<string, Fault | undefined>> {
  const graphs = await readGraphs(files, { encoding }).catch((error) => {
    // Only a `RowError` keeps its code when it passes between threads.
    throw error instanceof RecapkitError ? new RowError(error.code, error.message) : error;
  });
  return new Map([...graphs].map(([id, graph]) => [id, findGraphFault(graph)]));
}
