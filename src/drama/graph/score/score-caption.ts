import { withZeroTemperature } from "../../../jobs/model-options.js";
import { untilAborted } from "../../../support/abort.js";
import { fatalError, RowError } from "../../../support/errors.js";
import { parseOptions, snakeCased } from "../../../support/options/declare.js";
import { sharedScorer } from "../align/align-graphs.js";
import type { Alignment, GraphOrCaption, ProfileName } from "../align/alignment.js";
import {
  createExtractor,
  extractGraph,
  extractorMismatchWarning,
  type Provenance,
  provenanceOf,
  requireModelForUrl,
} from "../extract/extract-graph.js";
import type { SceneGraph } from "../schema.js";
import { type ScoreOptions, scoreOptions } from "./options.js";
import { readScoreInput } from "./read-input.js";

/** An `Alignment` with the snake_case keys of JSON output. */
export interface AlignmentReport extends Pick<Alignment, "reward" | "matched" | "missing" | "invented"> {
  semantic_f1: number;
  structural_f1: number;
  out_of_order: Alignment["outOfOrder"];
}

export interface ScoreReport extends AlignmentReport {
  profile: ProfileName;
  embedder: string;
  /** Null if both inputs were graphs. */
  extractor: Provenance | null;
  reference_graph: SceneGraph;
  candidate_graph: SceneGraph;
}

export function toAlignmentReport(alignment: Alignment): AlignmentReport {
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
  const extractor = createExtractor(settings);
  const inputs = [
    await readScoreInput(settings.reference, settings),
    await readScoreInput(settings.candidate, settings),
  ];
  const hasCaption = inputs.some((input) => "caption" in input);
  const givenGraphs = inputs.flatMap((input) => ("graph" in input ? [input.graph] : []));
  const warning = hasCaption && extractorMismatchWarning(givenGraphs, extractor);
  if (warning) settings.onNotice?.(warning);
  const models =
    hasCaption && extractor.model
      ? new (await import("../../../jobs/calls/standalone-models.js")).StandaloneModels(settings)
      : undefined;

  const score = async (): Promise<ScoreReport> => {
    const ask = await models?.open(withZeroTemperature(settings));
    const toGraph = async (input: GraphOrCaption, index: number): Promise<SceneGraph> => {
      try {
        return "graph" in input ? (input.graph as SceneGraph) : await extractGraph(input.caption, extractor, ask);
      } catch (error) {
        if (!(error instanceof RowError)) throw error;
        const message = `The ${["reference", "candidate"][index]} has no graph: ${error.message}`;
        throw fatalError({ ...error.fault, message });
      }
    };
    const [reference, candidate] = await Promise.all(inputs.map(toGraph));
    const scorer = sharedScorer(settings, settings.onNotice);
    return {
      ...toAlignmentReport(await scorer.score(inputs[0], inputs[1], settings)),
      profile,
      embedder: scorer.embedder.name,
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
