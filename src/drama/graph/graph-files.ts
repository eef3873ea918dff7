import { existsSync } from "node:fs";
import { join } from "node:path";
import { findSources } from "../../datasets/find-sources.js";
import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { readRows } from "../../datasets/read-rows.js";
import { describeFields, describePlace, firstField, parseIfJson, type Row } from "../../datasets/rows.js";
import type { ErrorCode } from "../../support/error-codes.js";
import { RecapkitError } from "../../support/errors.js";
import { ID_FIELDS, looksLikeGraph } from "./schema.js";

/** The name of the file in which a dataset keeps its reference graphs. */
export const GRAPHS_FILE = "gt_graphs.json";

export const GRAPH_FIELDS = ["graph", "gt_graph", "scene_graph"];

/** Written to each graph as `made_by.format_version`. */
export const GRAPHS_VERSION = 1;
/** Close to the longest string that Node can hold. */
const MAX_FILE_CHARS = 500 * 2 ** 20;

/**
 * Reads graphs by id, from a map such as `gt_graphs.json` or from rows with an id and a graph. A graph with no id gets
 * "". Graphs are validated only when they are used, so that one bad graph does not reject the whole file.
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
    const rowError = (code: ErrorCode, reason: string): RecapkitError =>
      new RecapkitError(code, `${describePlace(found.place)}: ${reason}`);
    if ("fault" in found) throw rowError("bad_graph", found.fault.message);
    const entries = findGraphs(found.row);
    const advice = "To make graphs from captions, use: recapkit drama graph";
    if (!entries) throw rowError("bad_graph", `no graph is among its fields (${describeFields(found.row)}). ${advice}`);
    for (const [id, graph] of entries) {
      if (Number(firstField(graph, ["made_by.format_version"])?.value) > GRAPHS_VERSION)
        throw rowError("newer_format", "it was made by a later version of recapkit. Upgrade to open it.");
      if (graphs.has(id) && JSON.stringify(graphs.get(id)) !== JSON.stringify(graph)) {
        const reason = id === "" ? "a second graph has no video_id." : `${id} has two different graphs. Keep one.`;
        throw rowError("bad_graph", reason);
      }
      graphs.set(id, graph);
    }
  }
  return graphs;
}

/** The `[id, graph]` pairs in a row, which may be a graph, hold one in a field, or map ids to graphs. */
export function findGraphs(row: Row): [string, unknown][] | undefined {
  const id = String(firstField(row, ID_FIELDS)?.value ?? "").trim();
  if (looksLikeGraph(row))
    return [[id, Object.fromEntries(Object.entries(row).map(([key, cell]) => [key, parseIfJson(cell)]))]];
  const inner = firstField(row, GRAPH_FIELDS);
  if (inner) return [[id, parseIfJson(inner.value)]];
  const entries = Object.entries(row).map(([key, value]): [string, unknown] => [key.trim(), parseIfJson(value)]);
  if (entries.length === 0) return [["", {}]];
  return entries.some(([, value]) => looksLikeGraph(value)) ? entries : undefined;
}
