import { isCaptionMetric } from "../../evaluation/metrics.js";
import { readReport } from "../../jobs/state/status.js";
import { Classifier, type ClassifierAccess, type ClassifierSettings } from "../../models/classifier/classifier.js";
import { untilAborted } from "../../support/abort.js";
import { RecapkitError } from "../../support/errors.js";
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
  /** The classifier's own name. A worker checks that its classifier has the same. */
  classifier?: string;
}

export async function nameScorers(
  settings: DramaEvalSettings,
  uses: { caption: boolean; judge: boolean },
): Promise<ScorerNames> {
  const explainQueue = (error: unknown): never => {
    if (!settings.queue || !(error instanceof RecapkitError)) throw error;
    throw new RecapkitError(
      error.code,
      `${error.message} With --queue, this process too asks it for its model's name.`,
    );
  };
  const isSaga = needsGraphs(settings.profile);
  const classifies = uses.judge || (uses.caption && !isSaga);
  const classifier = classifies ? await identifyClassifier(settings, settings).catch(explainQueue) : undefined;
  const entailment = `scorer ${SCORER_VERSION} with ${classifier}`;
  return {
    caption: uses.caption ? (isSaga ? `scorer ${SCORER_VERSION} with --profile saga` : entailment) : undefined,
    judge: uses.judge ? entailment : undefined,
    classifier,
  };
}

/** Throws if a worker reaches another model than its job's, as it may at an address such as localhost. */
export async function requireClassifier(
  expected: string | undefined,
  settings: ClassifierSettings,
  access: ClassifierAccess,
): Promise<void> {
  const own = expected && (await identifyClassifier(settings, access));
  if (own !== expected)
    throw new RecapkitError(
      "other_server",
      `The job is scored by ${expected}, and this worker's classifier is ${own}. Serve the same model to both.`,
    );
}

async function identifyClassifier(settings: ClassifierSettings, access: ClassifierAccess): Promise<string> {
  const classifier = Classifier.open(settings, access);
  try {
    return await untilAborted(classifier.identify(), access.signal);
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
