import type { LiveModels } from "../../../jobs/calls/live-models.js";
import { withZeroTemperature } from "../../../jobs/model-options.js";
import { untilAborted } from "../../../support/abort.js";
import { fatalError, RowError } from "../../../support/errors.js";
import { parseOptions, snakeCased } from "../../../support/options/declare.js";
import { sharedEmbedder } from "../align/align-graphs.js";
import type { ProfileName } from "../align/aligner.js";
import type { Alignment } from "../align/alignment.js";
import {
  extractGraph,
  extractorOf,
  mixedExtractors,
  type Provenance,
  provenanceOf,
  requireModelForUrl,
} from "../extract/extract-graph.js";
import type { SceneGraph } from "../schema.js";
import { type ScoreOptions, scoreOptions } from "./options.js";
import { readSide, type Side } from "./read-side.js";

export { scoreOptions };

/** An `Alignment` as JSON output spells it. */
export interface AlignmentReport extends Pick<Alignment, "reward" | "matched" | "missing" | "invented"> {
  semantic_f1: number;
  structural_f1: number;
  out_of_order: Alignment["outOfOrder"];
}

export interface ScoreReport extends AlignmentReport {
  profile: ProfileName;
  embedder: string;
  /** Null where both sides were graphs. */
  extractor: Provenance | null;
  reference_graph: SceneGraph;
  candidate_graph: SceneGraph;
}

export function reportOf(alignment: Alignment): AlignmentReport {
  return snakeCased({ ...alignment }) as unknown as AlignmentReport;
}

/**
 * Scores one caption or graph against another, turning captions into graphs first.
 *
 * @example const { reward } = await scoreCaption({ reference: "Mara slaps Theo.", candidate: "Theo is hit by Mara." });
 */
export async function scoreCaption(options: ScoreOptions): Promise<ScoreReport> {
  const settings = parseOptions(scoreOptions, options);
  const { signal, profile } = settings;
  signal?.throwIfAborted();
  requireModelForUrl(settings);
  const extractor = extractorOf(settings);
  const sides = [await readSide(settings.reference, settings), await readSide(settings.candidate, settings)];
  const hasCaption = sides.some((one) => "caption" in one);
  const warning =
    hasCaption &&
    mixedExtractors(
      sides.flatMap((one) => ("graph" in one ? [one.graph] : [])),
      extractor,
    );
  if (warning) settings.onNotice?.(warning);
  const models: LiveModels | undefined =
    hasCaption && extractor.model
      ? new (await import("../../../jobs/calls/live-models.js")).LiveModels(settings)
      : undefined;

  const score = async (): Promise<ScoreReport> => {
    const ask = await models?.open(withZeroTemperature(settings));
    const graphOf = async (one: Side, index: number): Promise<SceneGraph> => {
      try {
        return "graph" in one ? (one.graph as SceneGraph) : await extractGraph(one.caption, extractor, ask);
      } catch (error) {
        if (!(error instanceof RowError)) throw error;
        const message = `The ${["reference", "candidate"][index]} has no graph: ${error.message}`;
        throw fatalError({ ...error.fault, message });
      }
    };
    const [reference, candidate] = await Promise.all(sides.map(graphOf));
    const embedder = sharedEmbedder(settings, settings.onNotice);
    return {
      ...reportOf(await embedder.align(reference, candidate, settings)),
      profile,
      embedder: embedder.name,
      extractor: hasCaption ? provenanceOf(extractor) : null,
      reference_graph: reference,
      candidate_graph: candidate,
    };
  };
  try {
    return await untilAborted(score(), signal);
  } finally {
    models?.close();
  }
}
