import { join, resolve } from "node:path";
import { describePlace } from "../datasets/rows.js";
import type { RunReport } from "../jobs/job.js";
import { readReport } from "../jobs/state/status.js";
import { RecapkitError } from "../support/errors.js";
import { SAMPLES_FILE } from "./items.js";

/** Only an evaluation's report has both scores and counts of verdicts. */
export function isEvaluation(report: RunReport | undefined): report is RunReport {
  return report !== undefined && "scores" in report && "verdicts" in report;
}

/** An evaluation's folder stands for its samples. */
export function resolveEvaluationFolders(inputs: readonly string[], out: string): string[] {
  return inputs.map((input) => (readEarlierReport(input, out) ? join(input, SAMPLES_FILE) : input));
}

/** For an input that is the folder of another evaluation. */
export function readEarlierReport(input: string, out: string): RunReport | undefined {
  const report = resolve(input) === resolve(out) ? undefined : readReport(input);
  return isEvaluation(report) ? report : undefined;
}

/** An input of which no row could be used is a mistake in the command, and no result. */
export function requireItems<Report extends RunReport>(report: Report, items: number): Report {
  const [first] = report.failure_examples;
  if (items > 0 || !first) return report;
  throw new RecapkitError("no_rows", `No row could be evaluated. ${describePlace(first)}: ${first.message}`);
}
