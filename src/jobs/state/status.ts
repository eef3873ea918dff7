import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isRow, parseIfJson } from "../../datasets/rows.js";
import type { Server } from "../../models/server.js";
import { RecapkitError } from "../../support/errors.js";
import type { UsageReport } from "../cost/usage.js";
import type { RunReport } from "../job.js";
import type { Progress } from "../output/progress.js";
import { REPORT_FILE, type RowCounts } from "../output/row-ledger.js";
import type { SavedState } from "./heartbeat.js";
import { isLocked, LOCK_FILE } from "./lock.js";
import type { RunIdentity } from "./settings.js";
import { STATE_ROOT, statePath } from "./state-folder.js";
import { schemaVersion } from "./state-schema.js";
import { STATE_FILE, StateStore } from "./store.js";

export interface FolderStatus {
  job: string;
  /** `killed` is a run that ended without saving its status. The same command resumes any run that is not `finished`. */
  status: SavedState["status"] | "killed";
  error: string | null;
  /** Null if the folder was copied or downloaded without its run state. */
  progress: Progress | null;
  updated_at: string | null;
  /** The row counts of the folder's files. Null until some are written. */
  rows: RowCounts["rows"] | null;
  failed_by_cause: RowCounts["failed_by_cause"];
  usage: UsageReport | null;
  /** The servers that replied, with the addresses and paths that `report.json` omits. Empty without the run state. */
  servers: Server[];
}

/**
 * Reports on an output folder, while its job runs or afterwards.
 *
 * @example (await readStatus("out/demo")).status // "finished"
 */
export async function readStatus(out: string): Promise<FolderStatus> {
  const folder = existsSync(join(runFolderOf(out), STATE_ROOT)) ? runFolderOf(out) : out;
  const report: Partial<RunReport> = readReport(folder) ?? {};
  // The lock is checked first, so that a run which ends right now shows as finished rather than killed.
  const isRunning = isLocked(dirname(statePath(folder, LOCK_FILE)));
  const { identity, state, usage, servers = [] } = readState(folder);
  const job = identity?.job ?? report.job;
  const notFound = `${folder} holds no recapkit run. Name the folder that was given to --out.`;
  if (job === undefined && !isRunning) throw new RecapkitError("input_not_found", notFound);
  const savedStatus = state?.status ?? report.status ?? "running";
  return {
    job: job ?? "a job",
    status: isRunning ? "running" : savedStatus === "running" ? "killed" : savedStatus,
    error: state?.error ?? null,
    progress: state?.progress ?? null,
    updated_at: state?.updated_at ?? null,
    rows: report.rows ?? null,
    failed_by_cause: state?.progress.failed_by_cause ?? report.failed_by_cause ?? {},
    usage: usage ?? report.usage ?? null,
    servers,
  };
}

/** Where a job whose `--out` is a file keeps its state, report and failures. */
export function runFolderOf(out: string): string {
  return `${out}.run`;
}

/** Reads a folder's `report.json`, if recapkit wrote it. */
export function readReport(folder: string): RunReport | undefined {
  const path = join(folder, REPORT_FILE);
  const report = existsSync(path) ? parseIfJson(readFileSync(path, "utf8")) : undefined;
  return isRow(report) && "format_version" in report ? (report as unknown as RunReport) : undefined;
}

/** The settings that a folder's last run had, even if it was killed. */
export function readSettings(folder: string): RunIdentity["settings"] {
  return readState(folder).identity?.settings ?? {};
}

function readState(folder: string) {
  if (!existsSync(statePath(folder, STATE_FILE))) return {};
  const store = new StateStore(folder);
  try {
    if (schemaVersion(store.db) === 0) return {};
    return {
      identity: store.get<RunIdentity>("meta", "identity"),
      state: store.get<SavedState>("meta", "state"),
      usage: store.usage(),
      servers: store.servers(),
    };
  } finally {
    store.close();
  }
}
