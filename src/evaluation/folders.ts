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

/** Replaces each input that is another evaluation's folder with that evaluation's samples file. */
export function resolveEvaluationFolders(inputs: readonly string[], out: string): string[] {
  return inputs.map((input) => (readEarlierReport(input, out) ? join(input, SAMPLES_FILE) : input));
}

/** Returns the report of `input` if it is the folder of another evaluation. */
export function readEarlierReport(input: string, out: string): RunReport | undefined {
  const report = resolve(input) === resolve(out) ? undefined : readReport(input);
  return isEvaluation(report) ? report : undefined;
}

/** Throws if every row failed, since that points to a mistake in the command and is not a result. */
export function requireItems<Report extends RunReport>(report: Report, items: number): Report {
  const [first] = report.failure_examples;
  if (items > 0 || !first) return report;
  throw new RecapkitError("no_rows", `No row could be evaluated. ${describePlace(first)}: ${first.message}`);
}
