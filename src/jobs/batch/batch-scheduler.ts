import { statSync } from "node:fs";
import { STANDARD_INPUT } from "../../datasets/source.js";
import type { Chat } from "../../models/chat.js";
import { type BatchClient, batchClient } from "../../models/openai-batch.js";
import type { Pricing } from "../../models/prices.js";
import { RecapkitError, RowError } from "../../support/errors.js";
import { plural } from "../../support/text.js";
import type { Call, Caller, CallServices } from "../calls/model-call.js";
import { COST_LIMIT } from "../cost/budget.js";
import { atBatchPrice } from "../cost/usage.js";
import { WorstCase } from "../cost/worst-case.js";
import type { JobOutline, Planned } from "../job.js";
import { type ByRole, mapperHere, mapRoles, type Role, type Run, serversOf } from "../run.js";
import { mapInOrder } from "../scheduling/map-in-order.js";
import { plannedRows } from "../scheduling/planned-rows.js";
import { likelyCost, type Mapper, PARKED, type Schedule } from "../scheduling/unit-runner.js";
import { Outbox } from "./batch-builder.js";
import type { BatchLedger } from "./batch-store.js";
import { Provider } from "./batch-tracker.js";
import { findDirectRole, rememberingFailures } from "./direct-calls.js";
import { replayingCaller } from "./replay.js";

const FRUITLESS_ROUNDS = 6;

const parked = (): RecapkitError => new RecapkitError(PARKED, "The call waits for a later round.");

export function requireBatchable(job: JobOutline): void {
  if (job.models.length === 0 && (!job.subject || job.subject.chat))
    throw new RecapkitError("bad_option", "--batch needs a --model on a server.");
  requireFiles(job);
}

function requireFiles({ inputs }: JobOutline): void {
  if (inputs.some((name) => name === STANDARD_INPUT || statSync(name, { throwIfNoEntry: false })?.isFIFO()))
    throw new RecapkitError(
      "bad_option",
      "Batches read the input once a round, so it cannot be a pipe. Save it to a file.",
    );
}

export async function openRounds<Unit, Config, Result>(
  run: Run<Unit, Config, Result>,
  ledger: BatchLedger,
  online: ByRole<CallServices>,
  chats: ByRole<Chat>,
): Promise<Rounds<Unit, Config, Result>> {
  const { job, settings, stopper, notice } = run;
  requireFiles(job);
  const servers = serversOf(job, settings);
  const hosted = Object.keys(servers).length > 0 ? servers : { asked: settings };
  const clients = mapRoles(hosted, (server) =>
    batchClient({ ...server, timeoutMs: server.timeout * 1000 }, stopper.signals.stop, notice),
  );
  const direct = await findDirectRole(servers, clients, run.folder.store);
  if (direct) {
    notice(`The server of the ${direct === "subject" ? "model" : "judge"} has no Batch API, so it is called directly.`);
    delete clients[direct];
  }
  return new Rounds(run, ledger, clients, online, chats);
}

/** Takes every unit as far as the stored replies go, sends all the calls that they then need, waits, and repeats. */
class Rounds<Unit, Config, Result> {
  private readonly provider: Provider;
  private readonly mapper: Mapper<Unit, Result>;
  private readonly price: Pricing;
  private park: (role: Role, call: Call, id: string | undefined) => Promise<void> = async () => {};
  private round = 0;
  private readonly directModels: string[];
  private isGatheringWithinLimit = false;

  constructor(
    private readonly run: Run<Unit, Config, Result>,
    private readonly ledger: BatchLedger,
    clients: ByRole<BatchClient>,
    online: ByRole<CallServices>,
    chats: ByRole<Chat>,
  ) {
    const { job, settings, folder, stopper, meter, pins, notice, warn } = run;
    this.price = atBatchPrice(run.price);
    this.provider = new Provider({
      clients,
      ledger,
      notice,
      price: this.price,
      overwrite: settings.overwrite,
      signal: stopper.signals.stop,
      isLeaving: !settings.batch,
      onCounts: (counts) => {
        meter.details.batch = { round: Math.max(1, this.round), ...counts };
      },
    });
    const directOf = (role: Role): CallServices | undefined => (clients[role] ? undefined : online[role]);
    this.directModels = [directOf("asked") ? job.models : [], (directOf("subject") && job.subject?.model) ?? []].flat();
    const services = mapRoles(serversOf(job, settings), ({ retries }, role): CallServices => {
      const direct = directOf(role);
      if (direct) {
        const unlessGathering: Caller = (call, read) =>
          this.isGatheringWithinLimit ? Promise.reject(parked()) : direct.call(call, read);
        return { ...direct, call: rememberingFailures(unlessGathering) };
      }
      const call = replayingCaller({
        ledger,
        store: folder.store,
        retries,
        serverOf: async (model) => chats[role]?.server?.(model),
        admit: (server) => pins.admit(role, server),
        park: async (waiting, id) => {
          await this.park(role, waiting, id);
          throw parked();
        },
      });
      return { call, cache: folder.store, notice: warn, redraws: pins.redraws(role) };
    });
    this.mapper = mapperHere(run, services);
  }

  /** Gets every reply that the money allows. The schedule then needs no more. */
  async runAll(): Promise<Schedule<Unit, Result>> {
    const { stopper } = this.run;
    let most = 0;
    let isCapped = false;
    await this.guarded(async () => {
      await this.provider.collect();
      // What an earlier run has sent must be counted first, and it may have had no limit or no price.
      if (this.run.settings.maxCost !== undefined) await this.provider.waitForAll();
      while (!isCapped && Number.isFinite(most)) {
        most = await this.affordableRows(most);
        isCapped = !(await this.finishRows(most));
      }
      await this.provider.waitForAll();
    });
    this.park = async () => {
      if (!isCapped) throw new RowError("not_batched", "The row changed while its batches were out. Run again.");
    };
    const end = (): void => {
      if (isCapped) stopper.controller.abort(COST_LIMIT);
      if (stopper.status === "finished" || stopper.status === "cost_limit") this.ledger.forgetAnswers();
    };
    return { ...this.mapper, most, end };
  }

  /** For a run without `--batch`: what is paid for is waited for, and moved into the reply cache. */
  async collectEarlierBatches(): Promise<void> {
    const { length } = this.provider.out;
    if (length > 0)
      this.run.notice(
        `Waiting for ${plural(length, "batch", "batches")} of an earlier run. To go on sooner, cancel at the provider.`,
      );
    await this.guarded(async () => {
      await this.provider.waitForAll();
      await this.pass(Number.POSITIVE_INFINITY);
      this.ledger.forgetAnswers();
    });
  }

  private async guarded(work: () => Promise<void>): Promise<void> {
    const { stopper, meter, notice } = this.run;
    try {
      await work();
    } catch (error) {
      if (!stopper.signals.stop.aborted) stopper.stop(error);
      const { length } = this.provider.out;
      if (length > 0)
        notice(
          `The provider goes on with ${plural(length, "batch", "batches")}. The same command collects the replies.`,
        );
    }
    // Otherwise it stays in the saved state, for `status` to tell of.
    if (this.provider.out.length === 0) delete meter.details.batch;
  }

  /**
   * How many rows the money is likely to finish, counting the first `from` as done. Starting them all would spend it on
   * their first steps. Infinite if it reaches every row.
   */
  private async affordableRows(from: number): Promise<number> {
    const { job, settings, folder, stopper, runner } = this.run;
    if (settings.maxCost === undefined) return Number.POSITIVE_INFINITY;
    let left = settings.maxCost - folder.store.spent();
    let [rows, units] = [0, 0];
    const price: Pricing = (model, usage) =>
      (this.directModels.includes(model) ? this.run.price : this.price)(model, usage);
    for await (const row of plannedRows(job, stopper)) {
      if (rows >= from && "unit" in row && runner.stored(row.unit) === undefined) {
        // A lone unit may try: most of its replies may be stored already.
        left -= likelyCost(job, row.unit, price);
        if (left < 0 && units > 0) return rows;
        units++;
      }
      rows++;
    }
    return Number.POSITIVE_INFINITY;
  }

  /** False if a call that they need no longer fits within the cost limit. */
  private async finishRows(most: number): Promise<boolean> {
    const { provider, run } = this;
    const { maxCost } = run.settings;
    const fits =
      maxCost === undefined ? undefined : (cost: number): boolean => run.folder.store.spent() + cost <= maxCost;
    for (let fruitless = 0; fruitless < FRUITLESS_ROUNDS; ) {
      if (fits && this.directModels.length > 0) await this.makeDirectCalls(most);
      const outbox = new Outbox(run.folder.staging, provider);
      const calls = { out: 0, unaffordable: 0 };
      const answeredBefore = provider.answered;
      this.park = async (role, call, id) => {
        const worst = (fits && this.price(call.request.model, new WorstCase().of(call))) ?? 0;
        const isOut = id === undefined || (await outbox.add(role, call, id, worst, fits));
        calls[isOut ? "out" : "unaffordable"]++;
      };
      this.round++;
      this.isGatheringWithinLimit = fits !== undefined;
      await this.pass(most);
      this.isGatheringWithinLimit = false;
      await outbox.flush();
      if (calls.out === 0 && (calls.unaffordable === 0 || provider.out.length === 0)) return calls.unaffordable === 0;
      if (calls.unaffordable > 0)
        run.notice(
          `--max-cost holds back ${plural(calls.unaffordable, "call")}, since each counts at its longest reply. A higher limit, or shorter replies, would take fewer rounds.`,
        );
      await provider.waitForAll();
      fruitless = provider.answered > answeredBefore ? 0 : fruitless + 1;
    }
    const message = `${FRUITLESS_ROUNDS} rounds in a row brought no reply. ${provider.lastSetback}`;
    throw new RecapkitError("batch_failed", `${message}\nRun again later, or without --batch.`);
  }

  /** They get a pass of their own, with no batch out, so that both kinds of call cannot count on the same money. */
  private async makeDirectCalls(most: number): Promise<void> {
    this.park = async () => {};
    await this.pass(most);
  }

  private async pass(most: number): Promise<void> {
    const { job, stopper, runner } = this.run;
    const step = async (row: Planned<Unit>): Promise<unknown> => "unit" in row && runner.run(row.unit, this.mapper);
    for await (const _ of mapInOrder(plannedRows(job, stopper, { most }), step, this.mapper.limits));
    stopper.signals.stop.throwIfAborted();
  }
}
