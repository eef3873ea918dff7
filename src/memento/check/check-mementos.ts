import { findSources } from "../../datasets/find-sources.js";
import { findLapsedRows } from "../../datasets/review/check-review.js";
import type { LapsedRow } from "../../datasets/review/lapsed-rows.js";
import { FaultList } from "../../jobs/output/fault-list.js";
import type { RowFailure } from "../../jobs/output/row-ledger.js";
import { count, type Tally } from "../../support/numbers.js";
import { parseOptions } from "../../support/options/declare.js";
import { mapMementoRows } from "../rows/memento-rows.js";
import { TRACE_REVIEW } from "../rows/review.js";
import { type MementoStatistics, StatisticsFold } from "../rows/statistics.js";
import { PUBLISHED } from "../rows/statistics-table.js";
import { MEASURE_MODULE, measureRow } from "./measure-row.js";
import { checkOptions, type MementoCheckOptions } from "./options.js";

export interface MementoCheckReport {
  rows: { read: number; valid: number; faulty: number };
  faults_by_cause: Tally;
  /** The first fault of each faulty row, for the first 1,000 such rows. */
  faults: RowFailure[];
  /** Rows whose review has lapsed, because they changed after it. An export refuses to run while there are any. */
  lapsed_review: LapsedRow[];
  /** Warnings about valid rows, counted by reason. */
  notes: Tally;
  /** Computed over the valid rows. */
  statistics: MementoStatistics;
  /** The figures that OpenMementos publishes, under the same names. */
  published: Record<string, unknown>;
}

/**
 * Validates a memento dataset, and computes the statistics that the card of Microsoft's OpenMementos dataset reports.
 *
 * @example const { rows, statistics } = await checkMementos({ input: "out/mementos" });
 */
export async function checkMementos(options: MementoCheckOptions): Promise<MementoCheckReport> {
  const settings = parseOptions(checkOptions, options);
  const sources = await findSources(settings.input, { ...settings, preferredConfig: "full" });
  let valid = 0;
  const notes: Tally = {};
  const faults = new FaultList();
  const statistics = new StatisticsFold();
  const seen = new Set<string>();

  for await (const row of mapMementoRows(sources, settings, { module: MEASURE_MODULE, run: measureRow }, () => [])) {
    if ("fault" in row) {
      faults.add(row);
      continue;
    }
    valid++;
    statistics.add(row.result);
    for (const note of row.result.notes) count(notes, note);
    if (seen.has(row.result.fingerprint)) count(notes, "duplicate");
    seen.add(row.result.fingerprint);
  }
  return {
    rows: { read: valid + faults.count, valid, faulty: faults.count },
    faults_by_cause: faults.byCause,
    faults: faults.listed,
    lapsed_review: await findLapsedRows(sources, TRACE_REVIEW, settings),
    notes,
    statistics: statistics.result(),
    published: structuredClone(PUBLISHED),
  };
}
