import { withZeroTemperature } from "../../../jobs/model-options.js";
import { untilAborted } from "../../../support/abort.js";
import { fatalError, RecapkitError, RowError } from "../../../support/errors.js";
import { parseOptions } from "../../../support/options/declare.js";
import { sharedScorer } from "../align/align-graphs.js";
import type { GraphOrCaption, ProfileName } from "../align/alignment.js";
import { needsGraphs } from "../align/scorer.js";
import {
  createExtractor,
  type Extractor,
  extractGraph,
  extractorMismatchWarning,
  MAX_CAPTION_CHARS,
  type Provenance,
  provenanceOf,
  requireModelForUrl,
} from "../extract/extract-graph.js";
import type { SceneGraph } from "../schema.js";
import { type AlignmentReport, toAlignmentReport } from "./alignment-report.js";
import { type ScoreOptions, type ScoreSettings, scoreOptions } from "./options.js";
import { readScoreInput } from "./read-input.js";

export interface ScoreReport extends AlignmentReport {
  profile: ProfileName;
  /** The model that read the claims. Null under the `saga` profile, and for a candidate with no claim. */
  classifier: string | null;
  embedder: string;
  /** Null unless the `saga` profile turned a caption into a graph. */
  extractor: Provenance | null;
  /** Each is null for a caption that was read as it is. */
  reference_graph: SceneGraph | null;
  candidate_graph: SceneGraph | null;
}

const SIDES = ["reference", "candidate"];
const UNUSED_MODEL = "--model is not called: captions are read as they are. Only --profile saga extracts graphs.";

/**
 * Scores one caption or graph against another. Only the `saga` profile turns captions into graphs first.
 *
 * @example const { reward } = await scoreCaption({ reference: "Mara slaps Theo.", candidate: "Theo is hit by Mara." });
 */
export async function scoreCaption(options: ScoreOptions): Promise<ScoreReport> {
  const settings = parseOptions(scoreOptions, options);
  const { signal, profile } = settings;
  signal?.throwIfAborted();
  requireModelForUrl(settings);
  const extractor = createExtractor(settings);
  const given = [
    await readScoreInput(settings.reference, settings),
    await readScoreInput(settings.candidate, settings),
  ];
  given.forEach(requireWithinLimit);
  const extracts = needsGraphs(profile) && given.some((side) => "caption" in side);
  if (settings.model && !needsGraphs(profile)) settings.onNotice?.(UNUSED_MODEL);
  const sides = extracts ? await extractGraphs(given, extractor, settings) : given;
  const scorer = sharedScorer(settings, settings.onNotice);
  let inEnglish: boolean | undefined;
  const onClassify = (isEnglish: boolean): void => {
    inEnglish = isEnglish;
  };
  const alignment = await untilAborted(scorer.score(sides[0], sides[1], { ...settings, onClassify }), signal);
  const [reference, candidate] = sides.map((side) => ("graph" in side ? (side.graph as SceneGraph) : null));
  return {
    ...toAlignmentReport(alignment),
    profile,
    classifier: inEnglish === undefined ? null : await scorer.classifier.identify(inEnglish),
    embedder: scorer.embedder.name,
    extractor: extracts ? provenanceOf(extractor) : null,
    reference_graph: reference,
    candidate_graph: candidate,
  };
}

function requireWithinLimit(side: GraphOrCaption, at: number): void {
  if ("caption" in side && side.caption.length > MAX_CAPTION_CHARS)
    throw new RecapkitError(
      "too_long",
      `The ${SIDES[at]} has ${side.caption.length} characters, and the limit is ${MAX_CAPTION_CHARS}.`,
    );
}

async function extractGraphs(
  sides: readonly GraphOrCaption[],
  extractor: Extractor,
  settings: ScoreSettings,
): Promise<GraphOrCaption[]> {
  const givenGraphs = sides.flatMap((side) => ("graph" in side ? [side.graph] : []));
  const warning = extractorMismatchWarning(givenGraphs, extractor);
  if (warning) settings.onNotice?.(warning);
  const models = extractor.model
    ? new (await import("../../../jobs/calls/standalone-models.js")).StandaloneModels(settings)
    : undefined;
  const extractAll = async (): Promise<GraphOrCaption[]> => {
    const ask = await models?.open(withZeroTemperature(settings));
    const pending = sides.map(async (side, at) => {
      try {
        return "graph" in side ? side : { graph: await extractGraph(side.caption, extractor, ask) };
      } catch (error) {
        if (!(error instanceof RowError)) throw error;
        throw fatalError({ ...error.fault, message: `The ${SIDES[at]} has no graph: ${error.message}` });
      }
    });
    return Promise.all(pending);
  };
  try {
    return await untilAborted(extractAll(), settings.signal);
  } finally {
    models?.close();
  }
}
