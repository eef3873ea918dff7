import { once } from "node:events";
import { type Job, WaitingError, Worker } from "bullmq";
import type { Redis } from "ioredis";
import { untilAborted } from "../../support/abort.js";
import { describeError } from "../../support/errors.js";
import { openChats } from "../calls/open-chats.js";
import { beatMs, PREFIX, type RunSpec } from "../queue/protocol.js";
import { ifRedisAnswers } from "../queue/redis.js";
import type { Task } from "../queue/task.js";
import { Stopper } from "../scheduling/stop-controller.js";
import { Attempts } from "./attempt-runner.js";
import { Link } from "./rpc-client.js";

/** Opens what a job needs on this machine, for as long as `use` runs. */
export type WithTask = (
  spec: RunSpec,
  use: <Unit, Config, Result>(task: Task<Unit, Config, Result>) => Promise<void>,
) => Promise<void>;

export interface Staff {
  name: string;
  redis: Redis;
  withTask: WithTask;
  /** Stops the worker. */
  signal: AbortSignal | undefined;
  onMapped(): void;
  onRedisError(error: unknown): void;
}

/** The reason for a stop that is no fault of this worker. */
const RUN_OVER = Symbol("run over");

/** One worker's part in one run. */
export class Session {
  private readonly link: Link;
  private readonly stopper: Stopper;

  constructor(
    private readonly run: string,
    private readonly spec: RunSpec,
    private readonly staff: Staff,
  ) {
    this.link = new Link(staff.redis, { run, folder: spec.folder });
    this.stopper = new Stopper(staff.signal);
    this.stopper.signals.abandon.addEventListener("abort", () => this.link.cut());
  }

  /** Resolves at the end of the run or the worker, or with the error that takes this worker off the run. */
  async work(): Promise<{ code: string; message: string } | undefined> {
    const { link, stopper, staff } = this;
    try {
      await untilAborted(link.open(), stopper.signals.stop);
      await staff.withTask(this.spec, (task) => this.takeUnits(task));
    } catch (error) {
      if (!stopper.signals.stop.aborted) stopper.stop(error);
    }
    const { reason } = stopper.signals.stop;
    const error = stopper.status === "error" && reason !== RUN_OVER ? describeError(reason) : undefined;
    await ifRedisAnswers(staff.redis, link.ask("leave", { name: staff.name, error }));
    await link.close();
    stopper.close();
    return error;
  }

  /** Tells the coordinator that this worker cannot join. */
  async refuse(build: string): Promise<void> {
    await ifRedisAnswers(
      this.staff.redis,
      this.link.open().then(() => this.link.ask("refuse", { name: this.staff.name, build })),
    );
    await this.link.close();
    this.stopper.close();
  }

  /** Requests in flight are paid for, so they run to their end, and their replies wait in Redis. */
  coordinatorGone(): void {
    this.stopper.controller.abort(RUN_OVER);
    this.link.cut();
  }

  private async takeUnits<Unit, Config, Result>(task: Task<Unit, Config, Result>): Promise<void> {
    const { spec, link, stopper, staff } = this;
    const { stop } = stopper.signals;
    const attempts = new Attempts(spec, task, await openChats(task.servers), link, stopper);
    const beat = async (): Promise<void> => {
      const { isStopping } = await link.ask("alive", { name: staff.name, capacity: attempts.capacity });
      if (isStopping) stopper.controller.abort(RUN_OVER);
    };
    beat().catch(() => {});
    const timer = setInterval(() => staff.redis.status === "ready" && beat().catch(() => {}), beatMs(spec));

    const inHand = new Set<Promise<unknown>>();
    const take = async (job: Job<{ unit: Unit }>, token = ""): Promise<void> => {
      const attempt = attempts.run(job.id as string, job.data.unit);
      inHand.add(attempt);
      const ending = await attempt;
      inHand.delete(attempt);
      if (ending === "mapped") staff.onMapped();
      if (ending !== "handed back") return;
      await job.moveToWait(token);
      throw new WaitingError();
    };
    const worker = new Worker(this.run, take, {
      connection: staff.redis,
      prefix: PREFIX,
      concurrency: attempts.capacity,
      lockDuration: spec.timeoutMs,
      lockRenewTime: beatMs(spec) * 2,
      stalledInterval: beatMs(spec) * 2,
      // The coordinator decides which unit is to blame for a death.
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: beatMs(spec),
      drainDelay: 1,
    });
    worker.on("error", staff.onRedisError);
    worker.waitUntilReady().catch(() => stopper.controller.abort(RUN_OVER));

    if (!stop.aborted) await once(stop, "abort");
    const closed = worker.close();
    while (inHand.size > 0) await Promise.all(inHand);
    clearInterval(timer);
    await ifRedisAnswers(staff.redis, closed);
    await attempts.close();
  }
}
