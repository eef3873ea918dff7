import type { AskModel } from "../../../jobs/calls/model-query.js";
import type { MapContext } from "../../../jobs/job.js";
import type { Fault } from "../../../support/errors.js";
import { round, sum } from "../../../support/numbers.js";
import { needsGraphs } from "../../graph/align/scorer.js";
import type { ClaimReport } from "../../graph/score/alignment-report.js";
import {
  type CaptionScore,
  type ScoringConfig,
  type ScoringServices,
  scoreEvaluatedCaption,
} from "../caption-score.js";
import { borrowScorer } from "../job-scorer.js";
import type { CaptionReference, PredictedCaption } from "./parse-row.js";

export const CAPTIONS_MAP = { module: import.meta.url, run: mapCaptions };

export interface CaptionsConfig extends ScoringConfig {
  /** Tells a worker which of the job's two kinds of unit it gets. */
  input: "captions";
}

/** A reference caption with its predictions. */
export interface CaptionUnit extends CaptionReference {
  id: string;
  key: string;
  predictions: PredictedCaption[];
  /** With the scorer's name here, another scorer's stored result is not reused. */
  scoredBy: string | undefined;
}

/** `eventClaims` are the row's listed events, each checked against the prediction. */
export type ScoredPrediction = (CaptionScore & { eventClaims?: ClaimReport[] }) | { fault: Fault };

/** Scores each prediction against the reference caption, and against its list of events if it has one. */
export function mapCaptions(
  unit: CaptionUnit,
  config: CaptionsConfig,
  ask: AskModel | undefined,
  { billing, signal }: MapContext,
): Promise<ScoredPrediction[]> {
  return borrowScorer(config.scorer, billing, async (scorer) => {
    const pending = unit.predictions.map((prediction) =>
      "fault" in prediction ? prediction : scorePrediction(unit, prediction.caption, config, { scorer, ask, signal }),
    );
    // Requests in flight are already paid for, so an error waits until their replies are stored.
    await Promise.allSettled(pending);
    return Promise.all(pending);
  });
}

async function scorePrediction(
  { reference, events }: CaptionUnit,
  caption: string,
  config: CaptionsConfig,
  services: ScoringServices,
): Promise<ScoredPrediction> {
  const score = await scoreEvaluatedCaption(caption, { reference: { caption: reference } }, config, services);
  if ("fault" in score || events.length === 0 || needsGraphs(config.scorer.profile)) return score;
  // With no edges, the events have no order that could cost them credit. With no name, each is checked whole.
  const nodes = events.map((text, at) => ({ id: String(at + 1), type: "Event", semantic_context: text }));
  const listed = await scoreEvaluatedCaption(
    caption,
    { reference: { graph: { nodes, edges: [] } }, rowTexts: [reference] },
    config,
    services,
  );
  if ("fault" in listed) return listed;
  const eventClaims = (listed.alignment?.reference_claims ?? []).toSorted((a, b) => Number(a.event) - Number(b.event));
  return { ...score, parts: { ...score.parts, event_recall: eventRecall(eventClaims) }, eventClaims };
}

/** The mean credit of the events. As in DREAM-1K each counts once, and a contradicted one is only a miss. */
function eventRecall(claims: readonly ClaimReport[]): number {
  return claims.length === 0 ? 0 : round(sum(claims.map(({ credit }) => credit)) / claims.length, 4);
}
