import { z } from "zod";
import { parseIfJson } from "../../datasets/rows.js";
import type { GraphOrCaption } from "../../drama/graph/align/alignment.js";
import { unwrapCaption } from "../../drama/graph/extract/extract-graph.js";
import { looksLikeGraph, type SceneGraph } from "../../drama/graph/schema.js";
import { describeMethod } from "../../drama/graph/score/describe-score.js";
import { scoreOptions } from "../../drama/graph/score/options.js";
import { scoreCaption } from "../../drama/graph/score/score-caption.js";
import { HttpError } from "../../http/errors.js";
import { excerpt } from "../../support/text.js";
import type { Folder } from "../folders/folder.js";
import type { AlignReply, AlignRequest } from "../kinds/drama/details.js";
import { toShownAlignment } from "../kinds/drama/shown-alignment.js";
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

/** Scores a pasted caption or graph against a pasted reference, or against a clip's graph. */
export async function align(
  { reference, candidate }: AlignRequest,
  findFolder: (name: string) => Folder,
  settings: ViewerSettings,
  signal: AbortSignal,
): Promise<AlignReply> {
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
  const scored = (side: object, graph: SceneGraph | null): GraphOrCaption =>
    graph ? { graph } : (side as { caption: string });
  const alignment = toShownAlignment(report, {
    reference: scored(sides.reference, report.reference_graph),
    candidate: scored(sides.candidate, report.candidate_graph),
  });
  return { alignment, method: describeMethod(report), warnings };
}
