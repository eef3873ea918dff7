import type { Fault } from "../support/errors.js";
import { plural } from "../support/text.js";
import { Budget } from "./cost/budget.js";
import { computeStageCost, jobPricing, requirePrice } from "./cost/usage.js";
import type { Fold, Job, PlannedRow, RowRef, RunReport } from "./job.js";
import { OutputFolder } from "./output/output-folder.js";
import { ProgressMeter } from "./output/progress.js";
import { REPORT_VERSION, RowLedger } from "./output/row-ledger.js";
import type { Run, RunSettings } from "./run.js";
import { chooseScheduler } from "./scheduling/choose-scheduler.js";
import { FailureStreak } from "./scheduling/failure-streak.js";
import { mapInOrder } from "./scheduling/map-in-order.js";
import { outputRows, readPlannedRows } from "./scheduling/planned-rows.js";
import { RunControl } from "./scheduling/run-control.js";
import { type Schedule, type UnitOutcome, UnitRunner } from "./scheduling/unit-runner.js";
import { ServerTally } from "./servers/answered-by.js";
import { ReplyProvenance } from "./servers/reply-provenance.js";
import { Heartbeat } from "./state/heartbeat.js";
import { checkSettings, isRepeat, saveSettings } from "./state/settings.js";

/**
 * Runs a job into its output folder, resuming any earlier run there. However the run ends, the rows done so far are
 * written, unless batches are still pending. It returns the report when finished or at the cost limit, and throws on an
 * error or an abort.
 */
export async function runJob<Unit, Config, Result, Report extends RunReport>(
  job: Job<Unit, Config, Result, Report>,
  settings: RunSettings,
): Promise<Report> {
  settings.signal?.throwIfAborted();
  const { subject: testedModel } = job;
  const { maxCost, onNotice: notice = () => {} } = settings;
  const price = jobPricing(settings, testedModel);
  const paidModels = [...job.models, ...(job.embedders ?? []), ...(testedModel ? [testedModel.model] : [])];
  if (maxCost !== undefined) for (const model of paidModels) requirePrice(model, price);
  const scheduler = await chooseScheduler(job, settings);

  const folder = new OutputFolder(settings.out, job);
  try {
    const { store } = folder;
    const hasOtherSettings = checkSettings(folder, job, settings.overwrite);
    const rerun = { hasOtherSettings, isEvaluation: job.isEvaluation ?? false, isRepeat: isRepeat(folder, job) };
    const provenance = new ReplyProvenance(store, scheduler.endpoints, { ...settings, ...rerun });
    store.db.transaction(() => {
      saveSettings(folder, job, { clearResults: hasOtherSettings || settings.overwrite });
      provenance.save();
      store.markCallsLost();
    });
    for (const message of provenance.notices) notice(message);
    const control = folder.closeLater(new RunControl(settings.signal));
    const warnings = new Map<string, string>();
    const warn = (topic: string, message: string): void => {
      if (warnings.has(topic)) return;
      warnings.set(topic, message);
      notice(message);
    };
    store.fillMissingCosts((usage) => computeStageCost(usage, price));
    const budget = new Budget(maxCost ?? Number.POSITIVE_INFINITY, store, control);
    const meter = new ProgressMeter(settings.limit);
    const runner = new UnitRunner(job, store, control);
    const run = { job, settings, folder, control, meter, runner, price, budget, provenance, notice, warn };
    const heartbeat = folder.closeLater(new Heartbeat(run));

    const schedule = await scheduler.start(run);
    const ledger = folder.closeLater(new RowLedger(folder.staging, folder.inputs));
    const servers = new ServerTally(store.servers());
    const fold = folder.closeLater(job.finish(folder.staging, servers));
    const unfinished = await foldRows(run, schedule, fold, { ledger, servers });
    await schedule.end?.();
    store.markCallsLost();
    // Only a bug leads here, but a partial dataset must never be reported as finished.
    if (unfinished > 0 && control.status === "finished")
      control.stop(
        new Error(`${plural(unfinished, "row")} got no result. Run the same command again, and please report this.`),
      );

    const { status } = control;
    const report = await fold.end({
      format_version: REPORT_VERSION,
      job: job.job,
      status,
      ...ledger.counts,
      usage: store.usage(),
      answered_by: servers.report,
      warnings: [...warnings.values()],
    });
    ledger.close();
    // A rerun that stops early must not replace the files of an earlier run that got further.
    if (status === "finished" || (report.rows.read > 0 && report.rows.written >= folder.publishedRows))
      folder.publish(report);
    else if (folder.publishedRows > 0) notice(`${settings.out} keeps its earlier files, which hold more rows.`);
    heartbeat.save(status);
    if (status === "error" && !meter.hasRows && !settings.batch) folder.discardIfNew();
    if (status === "error" || status === "interrupted") throw control.signals.stop.reason;
    return report;
  } finally {
    await folder.close();
  }
}

/** Runs each row's work (its `unit`), and hands the results in order to `fold` to write. Returns how many are unfinished. */
async function foldRows<Unit, Config, Result>(
  { job, settings, control, meter, runner }: Run<Unit, Config, Result>,
  schedule: Schedule<Unit, Result>,
  fold: Fold<Unit, Result, RunReport>,
  { ledger, servers }: { ledger: RowLedger; servers: ServerTally },
): Promise<number> {
  // Stopping on repeated failures saves money or time only if calls are still to be made. Batches are already paid for.
  const stopsOnFailures = !settings.batch && (job.models.length > 0 || job.subject || job.concurrency);
  const streak = new FailureStreak(stopsOnFailures ? settings.maxConsecutiveFailures : 0, control);
  const runRow = async (row: PlannedRow<Unit>): Promise<[PlannedRow<Unit>, UnitOutcome<Result>]> => {
    const outcome =
      "unit" in row ? await runner.run(row.unit, schedule) : "fault" in row ? { fault: row.fault } : undefined;
    const restored = outcome && "restored" in outcome && outcome.restored;
    if ("skip" in row) meter.rowDone();
    for (const { fault } of listRowOutcomes(job, row, outcome)) meter.rowDone({ cause: fault?.cause, restored });
    return [row, outcome];
  };
  let unfinished = 0;
  meter.restartClock();
  const rows = readPlannedRows(job, control, { meter, maxRows: schedule.maxRows });
  for await (const [row, outcome] of mapInOrder(rows, runRow, schedule.limits)) {
    if (!outcome && "unit" in row) unfinished++;
    if (outcome && "unit" in row)
      streak.add("fault" in outcome ? outcome.fault : job.modelFailure?.(outcome.result), job.failureGroup?.(row.unit));
    try {
      if ("skip" in row) ledger.skipped(row.skip);
      if ("unit" in row && outcome && "result" in outcome)
        fold.add(row.id, row.unit, outcome.result, servers.add(outcome.servers, outputRows(row).length));
      if ("unit" in row && outcome && "fault" in outcome) fold.addFailed?.(row.unit, outcome.fault);
      for (const { id, place, fault } of listRowOutcomes(job, row, outcome)) {
        if (fault) ledger.failed(id, place, fault);
        else ledger.written();
      }
    } catch (error) {
      // Leaving the loop waits for the units in flight, so stop them from spending more, as when the disk is full.
      control.stop(error);
      throw error;
    }
  }
  return unfinished;
}

/** Lists the output rows of a planned row, each with its fault if it failed. An unfinished unit has none. */
function listRowOutcomes<Unit, Config, Result>(
  job: Job<Unit, Config, Result, RunReport>,
  planned: PlannedRow<Unit>,
  outcome: UnitOutcome<Result>,
): (RowRef & { fault: Fault | undefined })[] {
  if (!outcome) return [];
  const faults = "result" in outcome ? job.rowFaults?.(outcome.result) : undefined;
  const unitFault = "fault" in outcome ? outcome.fault : undefined;
  return outputRows(planned).map(({ id, place }, index) => ({ id, place, fault: unitFault ?? faults?.[index] }));
}
