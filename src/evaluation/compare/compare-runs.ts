import { basename, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { describeWeightsChange, type Server } from "../../models/server.js";
import { RecapkitError, rowFaultOrThrow } from "../../support/errors.js";
import { writeAtomically } from "../../support/files.js";
import { parseOptions } from "../../support/options/declare.js";
import { plural } from "../../support/text.js";
import { compareAnswers } from "../answers/match.js";
import { drawAccuracyPlot, toAccuracyCurve } from "../cache-plot.js";
import { countScored, totalVerdicts } from "../items.js";
import { isCaptionMetric, isQualityMetric, metricInfo } from "../metrics.js";
import { type CompareOptions, compareOptions } from "./options.js";
import { computeDifferences, findFlips, type Pair, pairItems } from "./pair-items.js";
import { type Run, readRun } from "./read-run.js";
import type { ComparedRun, Comparison } from "./report.js";

/** Settings that affect scoring, so that a change in one moves the scores of identical answers. */
const SCORING_SETTINGS = [
  "answer_prompt",
  "summary_prompt",
  "judge_extra_body",
  "graph_model",
  "graph_prompt",
  "profile",
  "classifier",
  "embedder",
  "thresholds",
];

/**
 * Compares two evaluations on the items that they share.
 *
 * @example const { scores } = await compareRuns({ a: "out/full", b: "out/evicted" }); // scores.pass_at_1.difference
 */
export async function compareRuns(options: CompareOptions): Promise<Comparison> {
  const { plot, signal, ...folders } = parseOptions(compareOptions, options);
  const [a, b] = [await readRun(folders.a, signal), await readRun(folders.b, signal)];
  if (a.job !== b.job)
    throw new RecapkitError(
      "bad_option",
      `${a.folder} is from ${a.job}, and ${b.folder} from ${b.job}. Name two of one kind.`,
    );
  if (plot && a.cache === undefined)
    throw new RecapkitError("bad_option", `--plot is for runs that measure the KV cache, and ${a.job} does not.`);
  const pairs = pairItems(a.items, b.items);
  const differences = Object.entries(computeDifferences(pairs));
  if (differences.length === 0)
    throw new RecapkitError(
      "no_rows",
      `${a.folder} and ${b.folder} have no scored item in common. Items are matched by what they ask, so run both on one file.`,
    );
  const unlike = differences.flatMap(([name]) => (hasOtherScorer(name, a, b) ? name : []));
  const scores = Object.fromEntries(differences.filter(([name]) => !unlike.includes(name)));
  if (unlike.length > 0 && !Object.keys(scores).some(isQualityMetric))
    throw new RecapkitError("other_settings", describeOtherScorer(unlike, a, b));
  const verdictMetrics = unlike.filter((name) => !isCaptionMetric(name));
  const markedAlike = pairs.filter(([{ scores: own }]) => !verdictMetrics.some((name) => name in own));
  const settings = Object.fromEntries(
    Object.keys({ ...a.settings, ...b.settings })
      .filter((name) => !isDeepStrictEqual(a.settings[name], b.settings[name]))
      .map((name) => [name, { a: a.settings[name] ?? null, b: b.settings[name] ?? null }]),
  );
  if (plot) writeAtomically(plot, drawComparison(pairs, [a, b]));
  const describeRun = ({ folder, model, items, departures }: Run, runIndex: number): ComparedRun => ({
    folder,
    model,
    items: items.length,
    departures: departures.map(({ message }) => message),
    verdicts: totalVerdicts(pairs.map((pair) => pair[runIndex])),
  });
  return {
    job: a.job,
    a: describeRun(a, 0),
    b: describeRun(b, 1),
    shared_items: pairs.length,
    scores,
    flips: findFlips(markedAlike),
    settings,
    warnings: [
      ...(unlike.length > 0 ? [describeOtherScorer(unlike, a, b)] : []),
      ...(await listWarnings(a, b, pairs, Object.keys(settings))),
    ],
    plot: plot ?? null,
  };
}

/** Whether a metric is on two scales. Two judges that the user chose are still compared, under a warning. */
function hasOtherScorer(metric: string, a: Run, b: Run): boolean {
  return a.scorers[metric] !== b.scorers[metric] && (isCaptionMetric(metric) || isDeepStrictEqual(a.judges, b.judges));
}

function describeOtherScorer(metrics: readonly string[], a: Run, b: Run): string {
  const [first, second] = [a, b].map(({ scorers }) => scorers[metrics[0]] ?? "an earlier scorer");
  const labels = metrics.map((name) => metricInfo(name).label).join(", ");
  const cause = `Not compared: ${labels}. ${a.folder} was scored by ${first}, and ${b.folder} by ${second}.`;
  return `${cause} Run each evaluation again with one scorer. Its stored replies are reused, so they cost nothing.`;
}

function drawComparison(pairs: readonly Pair[], runs: Run[]): string {
  const scored = pairs.filter((pair) => pair.every(({ verdicts }) => countScored(verdicts) > 0));
  const curves = runs.map(({ folder }, runIndex) => {
    const items = scored.map((pair) => pair[runIndex]);
    return toAccuracyCurve(`${"AB"[runIndex]}: ${basename(resolve(folder))}`, items, "evicted");
  });
  return drawAccuracyPlot(`Accuracy by cache size, on ${plural(scored.length, "shared problem")}`, curves.reverse());
}

/** Lists what makes the comparison unfair or hard to trust. */
async function listWarnings(a: Run, b: Run, pairs: readonly Pair[], changed: readonly string[]): Promise<string[]> {
  let goldMismatches = 0;
  for (const [{ gold: first }, { gold: second }] of pairs)
    if (first !== second && (await compareAnswers(first ?? "", second ?? "").catch(rowFaultOrThrow)) !== "same")
      goldMismatches++;
  const judgeServers = ({ answered_by, judges }: Run): Server[] =>
    answered_by.filter(({ model }) => judges.includes(model));
  const judgesDiffer =
    (a.judges.length > 0 && b.judges.length > 0 && !isDeepStrictEqual(a.judges, b.judges)) ||
    judgeServers(a).some((one) =>
      judgeServers(b).some((other) => one.model === other.model && describeWeightsChange(one, other)),
    );
  return [
    ...[a, b].map(({ folder, status }) => status !== "finished" && `${folder} stopped early.`),
    ...[a, b].map(
      ({ folder, departures }) =>
        departures.some(({ kind }) => kind === "video_unseen" || kind === "frames_dropped") &&
        `The model of ${folder} probably did not see all the video that was sent.`,
    ),
    ...[a, b].map(
      ({ folder, cache }) =>
        cache?.source === "replayed" &&
        cache.peak_ratio > 1 &&
        `The cache figures of ${folder} replay the eviction rule on its text. Its server may have evicted nothing.`,
    ),
    (judgesDiffer || SCORING_SETTINGS.some((name) => changed.includes(name))) &&
      "The runs were not judged alike, which alone can move every score but MC.",
    goldMismatches > 0 && `The runs have different gold answers for ${plural(goldMismatches, "item")}.`,
  ].filter((warning) => warning !== false);
}
