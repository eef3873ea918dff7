import { onThread } from "../../jobs/scheduling/threads.js";
import { type Fault, fatalError, faultOf, RecapkitError, RowError } from "../../support/errors.js";
import type { GraphFiles } from "../annotations/find-dataset.js";
import { graphFault } from "../annotations/graph-fault.js";
import { readGraphs } from "../graph/graph-files.js";

/** Each graph's fault, if it has one, by id. The work is done on another core, while this one reads the rows. */
export async function checkGraphs(graphs: GraphFiles, signal: AbortSignal): Promise<Map<string, Fault | undefined>> {
  try {
    return await onThread({ module: import.meta.url, run: graphFaults }, [graphs], signal);
  } catch (error) {
    throw fatalError(faultOf(error));
  }
}

export async function graphFaults({ files, encoding }: GraphFiles): Promise<Map<string, Fault | undefined>> {
  const graphs = await readGraphs(files, { encoding }).catch((error) => {
    // Only a row's error keeps its cause between threads.
    throw error instanceof RecapkitError ? new RowError(error.code, error.message) : error;
  });
  return new Map([...graphs].map(([id, graph]) => [id, graphFault(graph)]));
}
