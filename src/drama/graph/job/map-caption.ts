import type { AskModel } from "../../../jobs/calls/model-query.js";
import { RowError } from "../../../support/errors.js";
import { type Extractor, extractGraph, type Provenance, provenanceOf } from "../extract/extract-graph.js";
import { GRAPHS_VERSION } from "../graph-files.js";
import type { SceneGraph } from "../schema.js";

export const CAPTION_MAP = { module: import.meta.url, run: mapCaption };

export type ExtractedGraph = Required<SceneGraph> & { made_by: Provenance & { format_version: number } };

/** The map step of `drama graph`: one caption becomes a graph that records which extractor made it. */
export async function mapCaption(caption: string, extractor: Extractor, ask?: AskModel): Promise<ExtractedGraph> {
  const graph = await extractGraph(caption, extractor, ask);
  if (!graph.nodes.some(({ type }) => type === "Event"))
    throw new RowError("no_events", "The extractor found no event in the caption.");
  return { ...graph, made_by: { format_version: GRAPHS_VERSION, ...provenanceOf(extractor) } };
}
