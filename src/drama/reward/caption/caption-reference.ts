import { field, parseIfJson } from "../../../datasets/rows.js";
import { RowError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import { findFatalGraphFault, hasEvent } from "../../annotations/graph-fault.js";
import type { GraphOrCaption } from "../../graph/align/alignment.js";
import { type Extractor, extractorMismatchWarning } from "../../graph/extract/extract-graph.js";
import { splitCaption } from "../../graph/language/sentences.js";
import { checkGraph } from "../../graph/schema.js";
import type { Reference } from "../reference.js";

/** The reference graphs from `--graphs`, by video id. Undefined if none were given. */
export type ReferenceGraphs = Map<string, unknown> | undefined;

/** Tries the request's own graph, then the server's graph for its video id, then the reference caption. */
export function findCaptionReference(reference: Reference, graphs: ReferenceGraphs): GraphOrCaption {
  const { graph, videoId, caption } = reference;
  const given = graph === undefined ? undefined : parseIfJson(graph);
  if (given !== undefined && hasEvent(given, "reference")) return { graph: given };
  const loaded = videoId === undefined ? undefined : graphs?.get(videoId);
  if (loaded !== undefined && hasEvent(loaded, "reference")) return { graph: loaded };
  if (given !== undefined || loaded !== undefined)
    throw new RowError("empty_reference", "The reference graph has no event. Make one with: recapkit drama graph");
  const unknown = describeUnknownVideo(reference, graphs);
  if (unknown) throw new RowError("unknown_video", unknown);
  if (caption === undefined) throw new RowError("no_reference", "The row has no graph, video_id or reference_caption.");
  if (splitCaption(caption).length === 0)
    throw new RowError("empty_reference", "The reference caption has no sentence.");
  return { caption };
}

/** The cause and the remedy, if a row depends on a video id whose graph the server does not have. */
export function describeUnknownVideo(
  { graph, videoId, caption }: Reference,
  graphs: ReferenceGraphs,
): string | undefined {
  if (videoId === undefined || graphs?.has(videoId) || (!graphs && caption !== undefined)) return undefined;
  if (graph !== undefined && !findFatalGraphFault(parseIfJson(graph))) return undefined;
  const problem = graphs
    ? `is not among the server's ${graphs.size} graphs. Add its graph to --graphs, or drop the row`
    : "names a graph, but the server has none. Start it with --graphs, or send the row's graph or reference_caption";
  return `The video_id "${excerpt(videoId)}" ${problem}. To reward only the outcome, use --caption-weight 0.`;
}

/** A warning if a graph was made by another extractor than the one that reads captions. Their styles differ. */
export function describeMixedExtractors(graphs: readonly unknown[], extractor: Extractor): string | undefined {
  const makers = graphs.map((graph) => field(graph, "made_by.model"));
  const other = makers.find((maker) => maker !== undefined && maker !== (extractor.model ?? "built-in"));
  if (!extractor.model || other === undefined) return extractorMismatchWarning(graphs, extractor);
  return `Graphs made by ${excerpt(String(other))} are compared with captions read by ${extractor.model}. Scores are fairer with one extractor for both.`;
}

/** A reference's own words: its caption, or the text of each node. */
export function textsOf(reference: GraphOrCaption): string[] {
  if ("caption" in reference) return [reference.caption];
  const { nodes } = checkGraph(reference.graph, "reference");
  return nodes
    .flatMap(({ name, semantic_context }) => [semantic_context || name])
    .filter((text) => typeof text === "string");
}
