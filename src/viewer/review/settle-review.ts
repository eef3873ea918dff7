import { randomUUID } from "node:crypto";
import { findSources } from "../../datasets/find-sources.js";
import { activeDecisions, type NewDecision } from "../../datasets/review/decisions.js";
import { matchReviewLogs } from "../../datasets/review/find-reviewed-rows.js";
import { type LapsedRow, toLapsedRow } from "../../datasets/review/lapsed-rows.js";
import { appendDecisions, findDecisionLogs } from "../../datasets/review/review-file.js";
import { settleLapse } from "../../datasets/review/settle.js";
import { isCompanionFile } from "../../drama/annotations/find-dataset.js";
import { QUESTION_REVIEW } from "../../drama/annotations/review.js";
import { TRACE_REVIEW } from "../../memento/rows/review.js";
import { RecapkitError } from "../../support/errors.js";
import { parseOptions } from "../../support/options/declare.js";
import { excerpt } from "../../support/text.js";
import { type SettleReviewOptions, settleOptions } from "./options.js";

export interface SettleReviewReport {
  settled: LapsedRow[];
  /** The rows that are still lapsed. */
  lapsed: LapsedRow[];
}

/**
 * Lists the "lapsed" rows, which changed after review. `choice` settles them: it keeps, rejects or discards the decisions.
 *
 * @example const { lapsed } = await settleReview({ input: "out/mementos", choice: "keep" });
 */
export async function settleReview(options: SettleReviewOptions): Promise<SettleReviewReport> {
  const settings = parseOptions(settleOptions, options);
  const { input, choice, id: onlyIds } = settings;
  const found = await findSources(input, { ...settings, preferredConfig: "full", allSplitsOfConfig: !settings.split });
  const sources = found.filter(({ name }) => !isCompanionFile(name));
  const logs = await findDecisionLogs(sources);
  const logFolders = new Map(logs.flatMap(({ folder, log }) => log.map(({ id }) => [id, folder] as const)));
  const kinds = new Set(logs.flatMap(({ log }) => activeDecisions(log).map(({ kind }) => kind)));

  const report: SettleReviewReport = { settled: [], lapsed: [] };
  const linesByFolder = new Map(logs.flatMap(({ folder }) => (folder ? [[folder, [] as NewDecision[]] as const] : [])));
  const batch = randomUUID();
  for (const kind of [TRACE_REVIEW, QUESTION_REVIEW].filter(({ name }) => kinds.has(name))) {
    for (const lapse of (await matchReviewLogs(sources, kind, settings)).lapses) {
      const row = toLapsedRow(lapse);
      const lines = choice && (onlyIds.length === 0 || onlyIds.includes(row.id)) ? settleLapse(lapse, choice) : [];
      const pending = linesByFolder.get(logFolders.get(lapse.decisions[0].id) ?? "");
      if (lines.length > 0 && !pending)
        throw new RecapkitError(
          "bad_option",
          "A dataset on the hub cannot be changed from here. Download it with hf download, and name its folder.",
        );
      pending?.push(...lines.map((line) => ({ ...line, batch })));
      report[lines.length > 0 ? "settled" : "lapsed"].push(row);
    }
  }
  const known = new Set([...report.settled, ...report.lapsed].map(({ id }) => id));
  const unknown = onlyIds.find((id) => !known.has(id));
  if (unknown !== undefined)
    throw new RecapkitError("bad_option", `--id: no row called ${excerpt(unknown)} has a lapsed review.`);
  for (const [folder, lines] of linesByFolder) await appendDecisions(folder, lines);
  return report;
}
