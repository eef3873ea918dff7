import type { Fault } from "../support/errors.js";
import { plural } from "../support/text.js";
import { Budget } from "./cost/budget.js";
import { costOfStage, jobPricing, requirePrice } from "./cost/usage.js";
import type { Fold, Job, Planned, RowName, RunReport } from "./job.js";
import { OutputFolder } from "./output/output-folder.js";
import { ProgressMeter } from "./output/progress.js";
import { REPORT_VERSION, RowLedger } from "./output/row-ledger.js";
import type { Run, RunSettings } from "./run.js";
import { chooseScheduler } from "./scheduling/choose-scheduler.js";
import { FailureStreak } from "./scheduling/failure-streak.js";
import { mapInOrder } from "./scheduling/map-in-order.js";
import { plannedRows, rowsIn } from "./scheduling/planned-rows.js";
import { Stopper } from "./scheduling/stop-controller.js";
import { type Outcome, type Schedule, UnitRunner } from "./scheduling/unit-runner.js";
import { ServerTally } from "./servers/answered-by.js";
import { ServerPins } from "./servers/reply-provenance.js";
import { Heartbeat } from "./state/heartbeat.js";
import { checkSettings, isRepeat, saveSettings } from "./state/settings.js";

/**
 * Runs a job into its folder, or goes on from where an earlier run got to. Whatever ends it, the rows done so far
 * are written, unless batches are still out. It then throws for an error or the caller's signal, and returns for the end or the cost limit.
 */
export async function runJob<Unit, Config, Result, Report extends RunReport>(
  job: Job<Unit, Config, Result, Report>,
  settings: RunSettings,
): Promise<Report> {
  settings.signal?.throwIfAborted();
  const { subject } = job;
  const { maxCost, onNotice: notice = () => {} } = settings;
  const price = jobPricing(settings, subject);
  const paidModels = [...job.models, ...(job.embedders ?? []), ...(subject ? [subject.model] : [])];
  if (maxCost !== undefined) for (const model of paidModels) requirePrice(model, price);
  const scheduler = await chooseScheduler(job, settings);

  const folder = new OutputFolder(settings.out, job);
  try {
    const { store } = folder;
    const { out, overwrite, sameModel = false } = settings;
    const hasOtherSettings = checkSettings(folder, job, overwrite);
    const rules = {
      out,
      overwrite,
      sameModel,
      hasOtherSettings,
      isEvaluation: job.isEvaluation ?? false,
      isRepeat: isRepeat(folder, job),
    };
    const pins = new ServerPins(store, scheduler.reached, rules);
    store.db.transaction(() => {
      saveSettings(folder, job, { clearResults: hasOtherSettings || overwrite });
      pins.save();
      store.loseOpenCalls();
    });
    for (const message of pins.notices) notice(message);
    const stopper = folder.own(new Stopper(settings.signal));
    const warnings = new Map<string, string>();
    const warn = (topic: string, message: string): void => {
      if (warnings.has(topic)) return;
      warnings.set(topic, message);
      notice(message);
    };
    store.fillCosts((usage) => costOfStage(usage, price));
    const budget = new Budget(maxCost ?? Number.POSITIVE_INFINITY, store, stopper.controller);
    const meter = new ProgressMeter(settings.limit);
    const runner = new UnitRunner(job, store, stopper);
    const run = { job, settings, folder, stopper, meter, runner, price, budget, pins, notice, warn };
    const heartbeat = folder.own(new Heartbeat(store, meter, stopper, settings.onProgress));

    const schedule = await scheduler.start(run);
    const ledger = folder.own(new RowLedger(folder.staging, folder.inputs));
    const servers = new ServerTally(store.servers());
    const fold = folder.own(job.finish(folder.staging, servers));
    const leftOver = await foldRows(run, schedule, fold, { ledger, servers });
    await schedule.end?.();
    store.loseOpenCalls();
    // Only a fault of ours leads here, and part of a dataset must not pass for the whole.
    if (leftOver > 0 && stopper.status === "finished")
      stopper.stop(
        new Error(`${plural(leftOver, "row")} got no result. Run the same command again, and please report this.`),
      );

    const { status } = stopper;
    const head = { format_version: REPORT_VERSION, job: job.job, status };
    const report = await fold.end({
      ...head,
      ...ledger.counts,
      usage: store.usage(),
      answered_by: servers.report,
      warnings: [...warnings.values()],
    });
    ledger.close();
    // A rerun that stops early must not replace a fuller dataset with its own beginning.
    if (status === "finished" || (report.rows.read > 0 && report.rows.written >= folder.publishedRows))
      folder.publish(report);
    else if (folder.publishedRows > 0) notice(`${settings.out} keeps its earlier files, which hold more rows.`);
    heartbeat.save(status);
    if (status === "error" && !meter.hasRows && !settings.batch) folder.discardIfNew();
    if (status === "error" || status === "interrupted") throw stopper.signals.stop.reason;
    return report;
  } finally {
    await folder.close();
  }
}

/** Gives the number of units that were left for later. */
async function foldRows<Unit, Config, Result>(
  { job, settings, stopper, meter, runner }: Run<Unit, Config, Result>,
  schedule: Schedule<Unit, Result>,
  fold: Fold<Unit, Result, RunReport>,
  { ledger, servers }: { ledger: RowLedger; servers: ServerTally },
): Promise<number> {
  // A batch is paid for by now, so stopping would save nothing.
  const mayWaste = !settings.batch && (job.models.length > 0 || job.subject || job.concurrency);
  const streak = new FailureStreak(mayWaste ? settings.maxConsecutiveFailures : 0, stopper);
  const settle = async (row: Planned<Unit>): Promise<[Planned<Unit>, Outcome<Result>]> => {
    const outcome =
      "unit" in row ? await runner.run(row.unit, schedule) : "fault" in row ? { fault: row.fault } : undefined;
    const restored = outcome && "restored" in outcome && outcome.restored;
    if ("skip" in row) meter.rowDone();
    for (const { fault } of rowsSettled(job, row, outcome)) meter.rowDone({ cause: fault?.cause, restored });
    return [row, outcome];
  };
  let leftOver = 0;
  meter.restartClock();
  const rows = plannedRows(job, stopper, { meter, most: schedule.most });
  for await (const [row, outcome] of mapInOrder(rows, settle, schedule.limits)) {
    if (!outcome && "unit" in row) leftOver++;
    if (outcome && "unit" in row)
      streak.add("fault" in outcome ? outcome.fault : job.modelFailureOf?.(outcome.result), job.groupOf?.(row.unit));
    try {
      if ("skip" in row) ledger.skipped(row.skip);
      if ("unit" in row && outcome && "result" in outcome)
        fold.add(row.id, row.unit, outcome.result, servers.add(outcome.servers, rowsIn(row).length));
      if ("unit" in row && outcome && "fault" in outcome) fold.addFailed?.(row.unit, outcome.fault);
      for (const { id, place, fault } of rowsSettled(job, row, outcome)) {
        if (fault) ledger.failed(id, place, fault);
        else ledger.written();
      }
    } catch (error) {
      // As on a full disk. Leaving the loop waits for work in hand, which must not go on spending.
      stopper.stop(error);
      throw error;
    }
  }
  return leftOver;
}

function rowsSettled<Result>(
  job: { faultsOf?(result: Result): (Fault | undefined)[] },
  planned: Planned<unknown>,
  outcome: Outcome<Result>,
): (RowName & { fault: Fault | undefined })[] {
  if (!outcome) return [];
  const faults = "result" in outcome ? job.faultsOf?.(outcome.result) : undefined;
  return rowsIn(planned).map(({ id, place }, at) => ({
    id,
    place,
    fault: "fault" in outcome ? outcome.fault : faults?.[at],
  }));
}
