import type { Chat } from "../models/chat.js";
import type { Pricing } from "../models/prices.js";
import { type Fault, RecapkitError } from "../support/errors.js";
import { sum } from "../support/numbers.js";
import { Asker } from "./asker.js";
import { Budget } from "./budget.js";
import { drawer } from "./drawer.js";
import { FailureStreak } from "./failure-streak.js";
import { Heartbeat } from "./heartbeat.js";
import type { Job, Planned, RowName, RunReport } from "./job.js";
import { mapInOrder } from "./map-in-order.js";
import type { ModelSettings } from "./model-options.js";
import { OutputFolder } from "./output-folder.js";
import type { CallServices } from "./paid-call.js";
import { type Progress, ProgressMeter } from "./progress.js";
import { FRAMES_UNSEEN } from "./question.js";
import { REPORT_VERSION, RowLedger } from "./row-ledger.js";
import { Sender } from "./sender.js";
import { adoptSettings } from "./settings.js";
import { Stopper } from "./stopper.js";
import { type Outcome, UnitRunner } from "./unit-runner.js";
import { costOfStage, jobPricing } from "./usage.js";

export interface RunSettings extends ModelSettings {
  out: string;
  overwrite: boolean;
  threads: number;
  limit?: number;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  onNotice?: (message: string) => void;
}

/**
 * Runs a job into its folder, or goes on from where an earlier run got to. Whatever ends it, the rows done so far
 * are written. It then throws for an error or the caller's signal, and returns for the end or the cost limit.
 */
export async function runJob<Unit, Config, Result, Report extends RunReport>(
  job: Job<Unit, Config, Result, Report>,
  settings: RunSettings,
): Promise<Report> {
  settings.signal?.throwIfAborted();
  const { subject } = job;
  const price = jobPricing(settings, subject);
  if (settings.maxCost !== undefined) requirePrices([...job.models, ...(subject ? [subject.model] : [])], price);
  const chat = job.models.length > 0 ? await openChat(settings) : undefined;
  const subjectChat = subject && (subject.chat ?? (await openChat(subject)));

  const folder = new OutputFolder(settings.out, job);
  try {
    adoptSettings(folder, job, settings.overwrite);
    const { store } = folder;
    const stopper = folder.own(new Stopper(settings.signal));
    const warnings = new Map<string, string>();
    const notice = (topic: string, message: string): void => {
      if (warnings.has(topic)) return;
      warnings.set(topic, message);
      // It holds for as long as the results do, though a resumed run asks nothing.
      if (topic === FRAMES_UNSEEN) store.put("results", topic, message);
      settings.onNotice?.(message);
    };
    const unseen = store.get<string>("results", FRAMES_UNSEEN);
    if (unseen) notice(FRAMES_UNSEEN, unseen);
    store.fillCosts((usage) => costOfStage(usage, price));
    const spent = sum(store.usage().by_stage.map(({ cost_usd }) => cost_usd ?? 0));
    const budget = new Budget(settings.maxCost ?? Number.POSITIVE_INFINITY, spent, stopper.controller);
    const servicesOf = (through: Chat, pace: ModelSettings): CallServices => ({
      sender: new Sender(through, pace, stopper.signals, settings.onNotice),
      ...{ cache: store, budget, price, notice },
    });
    const asker = chat && new Asker(settings, servicesOf(chat, settings));
    const context = {
      ...{ signal: stopper.signals.stop, notice: settings.onNotice ?? (() => {}), scratch: folder.staging },
      warn: notice,
      draw: subjectChat && drawer(subject, servicesOf(subjectChat, subject)),
    };
    const runner = folder.own(
      new UnitRunner(job, settings, { store, stopper, budget, price, context, ask: asker?.ask.bind(asker) }),
    );
    const ledger = folder.own(new RowLedger(folder.staging));
    const fold = folder.own(job.finish(folder.staging));
    const meter = new ProgressMeter(settings.limit);
    const heartbeat = folder.own(new Heartbeat(store, meter, stopper, settings.onProgress));

    const streak = new FailureStreak(chat || subject || job.concurrency ? settings.maxConsecutiveFailures : 0, stopper);

    const settle = async (row: Planned<Unit>): Promise<[Planned<Unit>, Outcome<Result>]> => {
      const outcome = "unit" in row ? await runner.run(row.unit) : "fault" in row ? { fault: row.fault } : undefined;
      const restored = outcome && "restored" in outcome && outcome.restored;
      if ("skip" in row) meter.rowDone();
      for (const { fault } of rowsSettled(job, row, outcome)) meter.rowDone({ cause: fault?.cause, restored });
      return [row, outcome];
    };
    for await (const [row, outcome] of mapInOrder(planned(job, stopper, meter), settle, runner.limits)) {
      if (outcome && "unit" in row)
        streak.add("fault" in outcome ? outcome.fault : job.wasteOf?.(outcome.result), job.groupOf?.(row.unit));
      try {
        if ("skip" in row) ledger.skipped(row.skip);
        if ("unit" in row && outcome && "result" in outcome) fold.add(row.id, row.unit, outcome.result);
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

    const { status } = stopper;
    const head = { format_version: REPORT_VERSION, job: job.job, status };
    const report = await fold.end({
      ...head,
      ...ledger.counts,
      usage: store.usage(),
      warnings: [...warnings.values()],
    });
    ledger.close();
    // A rerun that stops early must not replace a fuller dataset with its own beginning.
    if (status === "finished" || (report.rows.read > 0 && report.rows.written >= folder.publishedRows))
      folder.publish(report);
    else if (folder.publishedRows > 0)
      settings.onNotice?.(`${settings.out} keeps its earlier files, which hold more rows.`);
    heartbeat.save(status);
    if (status === "error" || status === "interrupted") throw stopper.signals.stop.reason;
    return report;
  } finally {
    await folder.close();
  }
}

/** The client is slow to load, and a job with no model never needs it. */
async function openChat(settings: ModelSettings): Promise<Chat> {
  const { openAiChat } = await import("../models/openai-chat.js");
  return openAiChat({ ...settings, timeoutMs: settings.timeout * 1000 });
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

function rowsIn(planned: Planned<unknown>): RowName[] {
  return ("unit" in planned && planned.rows) || [planned];
}

/** The job's rows until they end or the run stops. An error in reading them stops the run. */
async function* planned<Unit>(
  job: { plan(signal: AbortSignal): AsyncIterable<Planned<Unit>> },
  stopper: Stopper,
  meter: ProgressMeter,
): AsyncGenerator<Planned<Unit>> {
  try {
    for await (const row of job.plan(stopper.signals.stop)) {
      if (stopper.signals.stop.aborted) return;
      meter.rowRead(row.progress, rowsIn(row).length);
      yield row;
    }
    meter.inputEnded();
  } catch (error) {
    if (!stopper.signals.stop.aborted) stopper.stop(error);
  }
}

function requirePrices(models: string[], price: Pricing): void {
  const unknown = models.find((model) => price(model, { prompt: 1, cached: 0, completion: 1 }) === undefined);
  if (unknown === undefined) return;
  const remedy = "Give it in dollars per million tokens, such as --price 0.15,0.6.";
  throw new RecapkitError("bad_option", `--max-cost needs the price of ${unknown}. ${remedy}`);
}
