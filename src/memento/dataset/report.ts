import type { RunReport } from "../../jobs/job.js";
import type { Tally } from "../../support/numbers.js";
import type { MementoStatistics } from "../rows/statistics.js";
import type { Methods } from "./rows.js";

/** `report.json` of a memento build. */
export interface MementoBuildReport extends RunReport {
  methods: Methods;
  settings: Record<string, unknown>;
  /** Warnings about written rows, counted by reason. */
  notes: Tally;
  statistics: MementoStatistics;
  refinement: { first_drafts_8_or_better: number | null; rewritten_mementos: number };
}
