import { isCaptionMetric } from "../../evaluation/metrics.js";
import { readReport } from "../../jobs/state/status.js";
import { Classifier } from "../../models/classifier/classifier.js";
import { SCORER_VERSION } from "../graph/align/alignment.js";
import { needsGraphs } from "../graph/align/scorer.js";
import type { DramaEvalSettings } from "./options.js";
import type { DramaEvalReport } from "./report.js";

/**
 * Names what scores a run's captions, and what stands behind its built-in judge. Each is absent where it is not used.
 * A unit holds the names that apply to it, so a stored result of any other scorer is never found again.
 */
export interface ScorerNames {
  caption?: string;
  judge?: string;
}

export async function nameScorers(
  settings: DramaEvalSettings,
  uses: Record<keyof ScorerNames, boolean>,
): Promise<ScorerNames> {
  const isSaga = needsGraphs(settings.profile);
  const classifier = uses.judge || (uses.caption && !isSaga) ? await identifyClassifier(settings) : undefined;
  const entailment = `scorer ${SCORER_VERSION} with ${classifier}`;
  return {
    caption: uses.caption ? (isSaga ? `scorer ${SCORER_VERSION} with --profile saga` : entailment) : undefined,
    judge: uses.judge ? entailment : undefined,
  };
}

async function identifyClassifier(settings: DramaEvalSettings): Promise<string> {
  const classifier = Classifier.open(settings, settings);
  try {
    return classifier.name;
  } finally {
    await classifier.close();
  }
}

/** The report's `scorers`: for each of these metrics that depends on a scorer, its name. */
export function scorersByMetric(metrics: readonly string[], { caption, judge }: ScorerNames): Record<string, string> {
  const entries = metrics.flatMap((metric) => {
    const name = isCaptionMetric(metric) ? caption : /^(?:oe|summary)_/.test(metric) ? judge : undefined;
    return name === undefined ? [] : [[metric, name]];
  });
  return Object.fromEntries(entries);
}

/** Says so if the folder's scores are about to be replaced by those of another scorer. */
export function noticeRescoring({ out, onNotice }: DramaEvalSettings, names: ScorerNames): void {
  const { scores = {}, scorers = {} } = (readReport(out) ?? {}) as Partial<DramaEvalReport>;
  const changed = Object.entries(scorersByMetric(Object.keys(scores), names)).find(
    ([metric, name]) => scorers[metric] !== name,
  );
  if (changed)
    onNotice?.(
      `${out} holds scores of ${scorers[changed[0]] ?? "an earlier scorer"}. They are not mixed with those of ${changed[1]}.`,
    );
}
