import { existsSync } from "node:fs";
import { join } from "node:path";
import { findSources } from "../../datasets/find-sources.js";
import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { readRows } from "../../datasets/read-rows.js";
import { describeFields, describePlace, firstField, type Row, structured } from "../../datasets/rows.js";
import type { ErrorCode } from "../../support/error-codes.js";
import { RecapkitError } from "../../support/errors.js";
import { ID_FIELDS, looksLikeGraph } from "./schema.js";

/** Where a dataset keeps its graphs. */
export const GRAPHS_FILE = "gt_graphs.json";

export const GRAPH_FIELDS = ["graph", "gt_graph", "scene_graph"];

/** Of the `made_by` record in each graph that we write. */
export const GRAPHS_VERSION = 1;
/** About the longest text that Node can hold. */
const MAX_FILE_CHARS = 500 * 2 ** 20;

/**
 * Graphs by id, from a map such as `gt_graphs.json` or from rows with an id and a graph. A lone graph has the id "".
 * Each is checked only when it is used, so one bad graph does not cost the rest.
 */
export async function readGraphs(
  inputs: readonly string[],
  options: HubOptions & { encoding: string },
): Promise<Map<string, unknown>> {
  const graphs = new Map<string, unknown>();
  const sources = await findSources(
    inputs.map((name) => (existsSync(join(name, GRAPHS_FILE)) ? join(name, GRAPHS_FILE) : name)),
    options,
  );
  const expected = [...ID_FIELDS, ...GRAPH_FIELDS, "nodes"];
  for await (const found of readRows(sources, { ...options, expected, maxRowChars: MAX_FILE_CHARS })) {
    const refuse = (code: ErrorCode, reason: string): RecapkitError =>
      new RecapkitError(code, `${describePlace(found.place)}: ${reason}`);
    if ("fault" in found) throw refuse("bad_graph", found.fault.message);
    const entries = graphsIn(found.row);
    if (!entries)
      throw refuse(
        "bad_graph",
        `no graph is among its fields (${describeFields(found.row)}). To make graphs from captions, use: recapkit drama graph`,
      );
    for (const [id, graph] of entries) {
      if (Number(firstField(graph, ["made_by.format_version"])?.value) > GRAPHS_VERSION)
        throw refuse("newer_format", "it was made by a later version of recapkit. Upgrade to open it.");
      if (graphs.has(id) && JSON.stringify(graphs.get(id)) !== JSON.stringify(graph))
        throw refuse(
          "bad_graph",
          id === "" ? "a second graph has no video_id." : `${id} has two different graphs. Keep one.`,
        );
      graphs.set(id, graph);
    }
  }
  return graphs;
}

export function graphsIn(row: Row): [string, unknown][] | undefined {
  const id = String(firstField(row, ID_FIELDS)?.value ?? "").trim();
  if (looksLikeGraph(row))
    return [[id, Object.fromEntries(Object.entries(row).map(([key, cell]) => [key, structured(cell)]))]];
  const inner = firstField(row, GRAPH_FIELDS);
  if (inner) return [[id, structured(inner.value)]];
  const entries = Object.entries(row).map(([key, value]): [string, unknown] => [key.trim(), structured(value)]);
  if (entries.length === 0) return [["", {}]];
  return entries.some(([, value]) => looksLikeGraph(value)) ? entries : undefined;
}
