import { z } from "zod";
import { parseIfJson } from "../../datasets/rows.js";
import { unwrapCaption } from "../../drama/graph/extract/extract-graph.js";
import { looksLikeGraph, type SceneGraph } from "../../drama/graph/schema.js";
import { scoreOptions } from "../../drama/graph/score/options.js";
import { scoreCaption } from "../../drama/graph/score/score-caption.js";
import { HttpError } from "../../http/errors.js";
import { excerpt } from "../../support/text.js";
import type { Folder } from "../folders/folder.js";
import type { AlignRequest, ShownAlignment } from "../kinds/drama/details.js";
import { resolveMatches, toShownGraph } from "../kinds/drama/shown-graph.js";
import type { ViewerSettings } from "../options.js";

export const alignRequest: z.ZodType<AlignRequest> = z.object({
  reference: z.union([z.object({ folder: z.string(), clip: z.string() }), z.object({ text: z.string() })]),
  candidate: z.string(),
});

/** Reads pasted text as a graph or a caption. It is never taken as a file name, unlike on the command line. */
function parseGraphOrCaption(text: string): SceneGraph | { caption: string } {
  const value = parseIfJson(text);
  return looksLikeGraph(value) ? (value as SceneGraph) : { caption: unwrapCaption(text) };
}

/** Scores a pasted caption by matching its scene graph to a reference graph, and returns both graphs with the matches. */
export async function align(
  { reference, candidate }: AlignRequest,
  findFolder: (name: string) => Folder,
  settings: ViewerSettings,
  signal: AbortSignal,
): Promise<ShownAlignment> {
  const given =
    "text" in reference
      ? parseGraphOrCaption(reference.text)
      : await (await findFolder(reference.folder).contents()).findGraph?.(reference.clip);
  if (typeof given !== "object" || given === null)
    throw new HttpError(
      404,
      "no_graph",
      `${"clip" in reference ? excerpt(reference.clip) : "It"} has no graph. Name a file of graphs with --graphs.`,
    );
  const warnings: string[] = [];
  const onNotice = (message: string): void => {
    warnings.push(message);
    settings.onNotice?.(message);
  };
  const scoring = Object.fromEntries(Object.entries(settings).filter(([name]) => name in scoreOptions.shape));
  const sides = { reference: given, candidate: parseGraphOrCaption(candidate) };
  const report = await scoreCaption({ ...scoring, ...sides, signal, onNotice });
  const { reward, semantic_f1: semanticF1, structural_f1: structuralF1, out_of_order: outOfOrder, profile } = report;
  const scores = { reward, semanticF1, structuralF1, outOfOrder };
  const graphs = {
    reference: toShownGraph(report.reference_graph, "reference"),
    candidate: toShownGraph(report.candidate_graph, "candidate"),
  };
  const extractor = report.extractor ? `; extractor: ${report.extractor.model}` : "";
  return {
    ...scores,
    ...graphs,
    ...resolveMatches({ ...report, ...scores } as never, graphs.reference, graphs.candidate),
    matchesNodes: profile === "robust",
    method: `Profile: ${profile}; embedder: ${report.embedder}${extractor}.`,
    warnings,
  };
}
