import type { AskModel } from "../../jobs/calls/model-query.js";
import { tallyLine } from "../../jobs/command/render.js";
import type { PlannedCall } from "../../jobs/job.js";
import { estimateTokens } from "../../models/tokenizer.js";
import { codeOf, type Fault, messageOf, rowFaultOrThrow } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { round, type Tally } from "../../support/numbers.js";
import type { Alignment, GraphOrCaption } from "../graph/align/alignment.js";
import { type Extract, needsGraphs, type Scorer } from "../graph/align/scorer.js";
import { createExtractor, type Extractor, extractGraph } from "../graph/extract/extract-graph.js";
import { type AlignmentReport, toAlignmentReport } from "../graph/score/alignment-report.js";
import { type CaptionContext, countCaptionWords, scoreCaptionPart } from "../reward/caption/score-caption-part.js";
import type { ScorerConfig } from "./job-scorer.js";
import type { DramaEvalSettings } from "./options.js";

/** How a job scores captions. It is plain data, so workers can receive it. */
export interface ScoringConfig {
  scorer: ScorerConfig;
  /** Only the `saga` profile uses it. */
  extractor: Extractor;
  /** The name of the classifier that the job began with, if it uses one. */
  classifierName: string | undefined;
}

/** What one unit is lent to score with. */
export interface ScoringServices {
  scorer: Scorer;
  ask: AskModel | undefined;
  signal: AbortSignal;
}

export interface CaptionScore {
  reward: number;
  /** Why the caption's own fault, such as its absence, lowered the score. */
  note?: string;
  /** The figures behind the reward, by metric name. */
  parts: Record<string, number>;
  alignment?: AlignmentReport;
}

const FIGURES = ["precision", "recall", "contradicted_share", "invented_share"] as const;
/** A typical caption's length, and that of its graph. */
const CAPTION_TOKENS = 500;
/** The scorer rejects with these for one row's reference. Any other error of its own would hit every row. */
const REFERENCE_ERRORS = ["empty_reference", "bad_graph", "too_large"];

export function extractorFor({ profile, graphModel, graphPrompt }: DramaEvalSettings): Extractor {
  return createExtractor(needsGraphs(profile) ? { model: graphModel, graphPrompt } : {});
}

/** What a folder records of `--graph-prompt`, under either profile. */
export function graphPromptHash({ graphModel, graphPrompt }: DramaEvalSettings): string | undefined {
  return graphPrompt && shortHashOf(createExtractor({ model: graphModel, graphPrompt }).prompt);
}

export function estimateExtraction({ model, prompt }: Extractor, calls: number): PlannedCall[] {
  if (!model) return [];
  const usage = {
    prompt: calls * (estimateTokens(prompt) + CAPTION_TOKENS),
    cached: 0,
    completion: calls * CAPTION_TOKENS,
  };
  return [{ stage: "graph", model, calls, usage }];
}

/** Scores a caption as the reward server does. It may be in the language of the reference, or of any of `rowTexts`. */
export async function scoreEvaluatedCaption(
  caption: string | undefined,
  { reference, rowTexts = [] }: { reference: GraphOrCaption; rowTexts?: CaptionContext["rowTexts"] },
  config: ScoringConfig,
  { scorer, ask, signal }: ScoringServices,
): Promise<CaptionScore | { fault: Fault }> {
  const isSaga = needsGraphs(config.scorer.profile);
  const extract: Extract = (text) => extractGraph(text, config.extractor, ask);
  try {
    // The reference is extracted first, so that its failure is never taken for the caption's fault.
    const expected = isSaga && "caption" in reference ? { graph: await extract(reference.caption) } : reference;
    const align = (text: string): Promise<Alignment> =>
      scorer.score(expected, { caption: text }, { ...config.scorer, signal, extract });
    const { value, notes, alignment } = await scoreCaptionPart(caption, { reference, rowTexts, align, signal });
    const report = alignment && toAlignmentReport(alignment);
    // A caption that scored 0 without being compared makes no claim and entails none.
    const figures = Object.fromEntries(isSaga ? [] : FIGURES.map((name) => [name, round(report?.[name] ?? 0, 4)]));
    const parts = { ...figures, caption_words: countCaptionWords(caption) };
    return { reward: value, note: notes[0], parts, alignment: report };
  } catch (error) {
    const cause = REFERENCE_ERRORS.find((code) => code === codeOf(error));
    return { fault: cause ? { cause, message: messageOf(error) } : rowFaultOrThrow(error) };
  }
}

/** Reports how many captions scored low for a fault of their own, by their `note`. */
export function captionNotes(notes: Tally): string[] {
  return Object.keys(notes).length === 0
    ? []
    : [`Captions that score low for a fault of their own: ${tallyLine(notes)}.`];
}
