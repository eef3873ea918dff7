import { statSync } from "node:fs";
import { STANDARD_INPUT } from "../../datasets/source.js";
import type { Chat } from "../../models/chat.js";
import { type BatchClient, batchClient } from "../../models/openai-batch.js";
import type { Pricing } from "../../models/prices.js";
import { RecapkitError, RowError } from "../../support/errors.js";
import { plural } from "../../support/text.js";
import type { CallServices, ModelCall, ModelCaller } from "../calls/model-call.js";
import { atBatchPrice } from "../cost/usage.js";
import { WorstCaseEstimator } from "../cost/worst-case.js";
import type { JobOutline, PlannedRow } from "../job.js";
import { type ByRole, mapRoles, type Role, type Run, settingsByRole } from "../run.js";
import { openLocalMapper } from "../scheduling/local-mapper.js";
import { mapInOrder } from "../scheduling/map-in-order.js";
import { readPlannedRows } from "../scheduling/planned-rows.js";
import { COST_LIMIT } from "../scheduling/run-control.js";
import { estimateUnitCost, type Mapper, PARKED, type Schedule } from "../scheduling/unit-runner.js";
import { BatchBuilder } from "./batch-builder.js";
import { BatchStore } from "./batch-store.js";
import { BatchTracker } from "./batch-tracker.js";
import { findDirectRole, withFailureCache } from "./direct-calls.js";
import { createReplayCaller } from "./replay.js";

/** The run fails after this many consecutive rounds that bring no reply. */
const MAX_EMPTY_ROUNDS = 6;

const parkedError = (): RecapkitError => new RecapkitError(PARKED, "The call waits for a later round.");

export function requireBatchable(job: JobOutline): void {
  if (job.models.length === 0 && (!job.subject || job.subject.chat))
    throw new RecapkitError("bad_option", "--batch needs a --model on a server.");
  requireRereadableInputs(job);
}

function requireRereadableInputs({ inputs }: JobOutline): void {
  if (!inputs.some((name) => name === STANDARD_INPUT || statSync(name, { throwIfNoEntry: false })?.isFIFO())) return;
  const cause = "Batches read the input once a round, so it cannot be a pipe.";
  throw new RecapkitError("bad_option", `${cause} Save it to a file.`);
}

export async function openBatchScheduler<Unit, Config, Result>(
  run: Run<Unit, Config, Result>,
  online: ByRole<CallServices>,
  chats: ByRole<Chat>,
): Promise<BatchScheduler<Unit, Config, Result>> {
  const { job, settings, control, notice } = run;
  requireRereadableInputs(job);
  const servers = settingsByRole(job, settings);
  const hosted = Object.keys(servers).length > 0 ? servers : { asked: settings };
  const clients = mapRoles(hosted, (server) =>
    batchClient({ ...server, timeoutMs: server.timeout * 1000 }, control.signals.stop, notice),
  );
  const direct = await findDirectRole(servers, clients, run.folder.store);
  if (direct) {
    notice(`The server of the ${direct === "subject" ? "model" : "judge"} has no Batch API, so it is called directly.`);
    delete clients[direct];
  }
  return new BatchScheduler(run, clients, online, chats);
}

/**
 * Runs a job through the Batch API in rounds. A round runs each unit (one input row's work) until it needs a reply that is
 * not stored, "parks" it until the next round, submits the missing calls as batches, and waits for them. A `Role` names a
 * server: `subject` has the model under test, and `asked` has helpers such as a judge.
 */
class BatchScheduler<Unit, Config, Result> {
  private readonly batches: BatchStore;
  private readonly tracker: BatchTracker;
  private readonly mapper: Mapper<Unit, Result>;
  private readonly price: Pricing;
  /** Called for a call with no stored reply, just before its unit is parked. It is replaced for each pass over the rows. */
  private park: (role: Role, call: ModelCall, id: string | undefined) => Promise<void> = async () => {};
  /** The models whose server has no Batch API. */
  private readonly directModels: string[];
  /** Direct calls pause while a batch reserves budget, so that together they cannot exceed `--max-cost`. */
  private areDirectCallsPaused = false;

  constructor(
    private readonly run: Run<Unit, Config, Result>,
    clients: ByRole<BatchClient>,
    online: ByRole<CallServices>,
    chats: ByRole<Chat>,
  ) {
    const { job, settings, folder, provenance } = run;
    this.price = atBatchPrice(run.price);
    this.batches = new BatchStore(folder.store);
    this.tracker = new BatchTracker(run, clients, this.batches);
    const directServices = (role: Role): CallServices | undefined => (clients[role] ? undefined : online[role]);
    this.directModels = directServices("asked") ? [...job.models] : [];
    if (job.subject && directServices("subject")) this.directModels.push(job.subject.model);
    const services = mapRoles(settingsByRole(job, settings), ({ retries }, role): CallServices => {
      const direct = directServices(role);
      if (direct) {
        const unlessPaused: ModelCaller = (call, parse) =>
          this.areDirectCallsPaused ? Promise.reject(parkedError()) : direct.call(call, parse);
        return { ...direct, call: withFailureCache(unlessPaused) };
      }
      const call = createReplayCaller({
        batches: this.batches,
        store: folder.store,
        retries,
        getServer: async (model) => chats[role]?.server?.(model),
        checkServer: (server) => provenance.checkServer(role, server),
        park: async (waiting, id) => {
          await this.park(role, waiting, id);
          throw parkedError();
        },
      });
      return { call, cache: folder.store, cacheVersions: provenance.cacheVersions(role) };
    });
    this.mapper = openLocalMapper(run, services);
  }

  /** Runs rounds until every reply that the budget allows is stored. The schedule then makes the rows from those replies. */
  async runAllRounds(): Promise<Schedule<Unit, Result>> {
    const { control } = this.run;
    let maxRows = 0;
    let hitCostLimit = false;
    await this.stopOnError(async () => {
      await this.tracker.poll();
      // An earlier run's batches must be counted first, since that run may have had no cost limit or no price.
      if (this.run.settings.maxCost !== undefined) await this.tracker.waitForAll();
      while (!hitCostLimit && Number.isFinite(maxRows)) {
        maxRows = await this.countAffordableRows(maxRows);
        hitCostLimit = !(await this.finishRows(maxRows));
      }
      await this.tracker.waitForAll();
    });
    this.park = async () => {
      if (!hitCostLimit) throw new RowError("not_batched", "The row changed while its batches were out. Run again.");
    };
    const end = (): void => {
      if (hitCostLimit) control.drain(COST_LIMIT);
      if (control.status === "finished" || control.status === "cost_limit") this.batches.clearAnswers();
    };
    return { ...this.mapper, maxRows, end };
  }

  /** For a run without `--batch`: waits for an earlier run's batches, and moves their replies into the reply cache. */
  async collectEarlierBatches(): Promise<void> {
    const { length } = this.tracker.pending;
    const waiting = `Waiting for ${plural(length, "batch", "batches")} of an earlier run.`;
    if (length > 0) this.run.notice(`${waiting} To go on sooner, cancel at the provider.`);
    await this.stopOnError(async () => {
      await this.tracker.waitForAll();
      await this.mapAllRows(Number.POSITIVE_INFINITY);
      this.batches.clearAnswers();
    });
  }

  private async stopOnError(work: () => Promise<void>): Promise<void> {
    const { control, meter, notice } = this.run;
    try {
      await work();
    } catch (error) {
      if (!control.isStopping) control.stop(error);
      const { length } = this.tracker.pending;
      const running = `The provider goes on with ${plural(length, "batch", "batches")}.`;
      if (length > 0) notice(`${running} The same command collects the replies.`);
    }
    // While batches are pending, their progress stays in the saved state for `recapkit status` to show.
    if (this.tracker.pending.length === 0) delete meter.details.batch;
  }

  /**
   * Estimates how many rows the budget can finish, counting the first `from` as done; infinite if it covers them all.
   * Starting every row instead would spend the budget on first steps and finish none.
   */
  private async countAffordableRows(from: number): Promise<number> {
    const { job, settings, folder, control, runner } = this.run;
    if (settings.maxCost === undefined) return Number.POSITIVE_INFINITY;
    let left = settings.maxCost - folder.store.spent();
    let [rows, units] = [0, 0];
    const price: Pricing = (model, usage) =>
      (this.directModels.includes(model) ? this.run.price : this.price)(model, usage);
    for await (const row of readPlannedRows(job, control)) {
      if (rows >= from && "unit" in row && runner.findStored(row.unit) === undefined) {
        // The first unit is always tried, since most of its replies may be cached.
        left -= estimateUnitCost(job, row.unit, price);
        if (left < 0 && units > 0) return rows;
        units++;
      }
      rows++;
    }
    return Number.POSITIVE_INFINITY;
  }

  /** Runs rounds until the first `maxRows` rows need no more calls. Returns false if the cost limit prevents that. */
  private async finishRows(maxRows: number): Promise<boolean> {
    const { tracker, run } = this;
    const { maxCost } = run.settings;
    const fits =
      maxCost === undefined ? undefined : (cost: number): boolean => run.folder.store.spent() + cost <= maxCost;
    for (let emptyRounds = 0; emptyRounds < MAX_EMPTY_ROUNDS; ) {
      // Direct calls get their own pass while no batch is pending, so that the two cannot count on the same money.
      this.park = async () => {};
      if (fits && this.directModels.length > 0) await this.mapAllRows(maxRows);
      const builder = new BatchBuilder(run.folder.staging, tracker);
      const calls = { pending: 0, unaffordable: 0 };
      const answeredBefore = tracker.answered;
      this.park = async (role, call, id) => {
        const worst = (fits && this.price(call.request.model, new WorstCaseEstimator().estimate(call))) ?? 0;
        const isPending = id === undefined || (await builder.add(role, call, id, worst, fits));
        calls[isPending ? "pending" : "unaffordable"]++;
      };
      tracker.round++;
      this.areDirectCallsPaused = fits !== undefined;
      await this.mapAllRows(maxRows);
      this.areDirectCallsPaused = false;
      await builder.flush();
      if (calls.pending === 0 && (calls.unaffordable === 0 || tracker.pending.length === 0))
        return calls.unaffordable === 0;
      if (calls.unaffordable > 0)
        run.notice(
          `--max-cost holds back ${plural(calls.unaffordable, "call")}, since each counts at its longest reply. A higher limit, or shorter replies, would take fewer rounds.`,
        );
      await tracker.waitForAll();
      emptyRounds = tracker.answered > answeredBefore ? 0 : emptyRounds + 1;
    }
    const message = `${MAX_EMPTY_ROUNDS} rounds in a row brought no reply. ${tracker.lastFailure}`;
    throw new RecapkitError("batch_failed", `${message}\nRun again later, or without --batch.`);
  }

  /** Maps each of the first `maxRows` rows as far as the stored replies allow. */
  private async mapAllRows(maxRows: number): Promise<void> {
    const { job, control, runner } = this.run;
    const step = async (row: PlannedRow<Unit>): Promise<unknown> => "unit" in row && runner.run(row.unit, this.mapper);
    for await (const _ of mapInOrder(readPlannedRows(job, control, { maxRows }), step, this.mapper.limits));
    control.signals.stop.throwIfAborted();
  }
}
