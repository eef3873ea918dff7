import { once } from "node:events";
import { type Job, WaitingError, Worker } from "bullmq";
import type { Redis } from "ioredis";
import { untilAborted } from "../../support/abort.js";
import { describeError } from "../../support/errors.js";
import { openChats } from "../calls/open-chats.js";
import { heartbeatMs, KEYS, PREFIX, type RunSpec } from "../queue/protocol.js";
import { awaitDuringShutdown } from "../queue/redis.js";
import { RunControl } from "../scheduling/run-control.js";
import { AttemptRunner } from "./attempt-runner.js";
import type { WithTask } from "./open-task.js";
import { RpcClient } from "./rpc-client.js";
import type { Task } from "./worker-task.js";

/** What all the sessions of one worker process share. */
export interface WorkerProcess {
  name: string;
  redis: Redis;
  withTask: WithTask;
  /** Stops the worker. */
  signal: AbortSignal | undefined;
  /** Called each time that a unit of work has been processed. */
  onUnitProcessed(): void;
  onRedisError(error: unknown): void;
}

/** The stop reason when the run has ended, through no fault of this worker. */
const RUN_OVER = Symbol("run over");

/** One worker's part in one run: it takes units of work from the queue, and reports to the run's main process. */
export class WorkerSession {
  private readonly rpc: RpcClient;
  private readonly control: RunControl;

  constructor(
    private readonly runId: string,
    private readonly spec: RunSpec,
    private readonly worker: WorkerProcess,
  ) {
    this.rpc = new RpcClient(worker.redis, { run: runId, folder: spec.folder });
    this.control = new RunControl(worker.signal);
    // `stop` only ends the taking of new units. `abandon` also gives up the work in flight.
    this.control.signals.abandon.addEventListener("abort", () => this.rpc.stopWaiting());
  }

  /** Resolves when the run ends or the worker stops, with the error if one made this worker leave the run. */
  async work(): Promise<{ code: string; message: string } | undefined> {
    const { rpc, control, worker } = this;
    try {
      await untilAborted(rpc.open(), control.signals.stop);
      await worker.withTask(this.spec, (task) => this.processUnits(task));
    } catch (error) {
      if (!control.isStopping) control.stop(error);
    }
    const { reason } = control.signals.stop;
    const error = control.status === "error" && reason !== RUN_OVER ? describeError(reason) : undefined;
    await awaitDuringShutdown(worker.redis, rpc.call("leave", { name: worker.name, error }));
    await rpc.close();
    control.close();
    return error;
  }

  /** Tells the coordinator (the run's main process) that this worker cannot join, because it runs a different build. */
  async refuse(build: string): Promise<void> {
    const sent = this.rpc.open().then(() => this.rpc.call("refuse", { name: this.worker.name, build }));
    await awaitDuringShutdown(this.worker.redis, sent);
    await this.rpc.close();
    this.control.close();
  }

  /** Takes no more work. Model calls in flight are paid for, so they finish, and their replies wait in Redis. */
  coordinatorGone(): void {
    this.control.drain(RUN_OVER);
    this.rpc.stopWaiting();
  }

  private async processUnits<Unit, Config, Result>(task: Task<Unit, Config, Result>): Promise<void> {
    const { spec, rpc, control, worker } = this;
    const { stop } = control.signals;
    const attempts = new AttemptRunner(spec, task, await openChats(task.servers), rpc, control);
    const sendHeartbeat = (): Promise<void> =>
      rpc.call("heartbeat", { name: worker.name, capacity: attempts.capacity }).then(
        ({ isStopping }) => (isStopping ? control.drain(RUN_OVER) : undefined),
        () => {},
      );
    void sendHeartbeat();
    const timer = setInterval(() => worker.redis.status === "ready" && sendHeartbeat(), heartbeatMs(spec));

    const inFlight = new Set<Promise<unknown>>();
    const processJob = async (job: Job<{ unit: Unit }>, token = ""): Promise<void> => {
      const attempt = attempts.run(job.id as string, job.data.unit);
      inFlight.add(attempt);
      const ending = await attempt;
      inFlight.delete(attempt);
      if (ending === "mapped") worker.onUnitProcessed();
      if (ending !== "requeue") return;
      await job.moveToWait(token);
      throw new WaitingError();
    };
    const consumer = new Worker(this.runId, processJob, {
      connection: worker.redis,
      prefix: PREFIX,
      concurrency: attempts.capacity,
      lockDuration: spec.timeoutMs,
      lockRenewTime: heartbeatMs(spec) * 2,
      stalledInterval: heartbeatMs(spec) * 2,
      // BullMQ must not fail a stalled job. The coordinator decides which unit is to blame when a worker dies.
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: heartbeatMs(spec),
      drainDelay: 1,
    });
    consumer.on("error", worker.onRedisError);
    consumer.waitUntilReady().catch(() => control.drain(RUN_OVER));

    if (!stop.aborted) await once(stop, "abort");
    const closed = consumer.close();
    while (inFlight.size > 0) await Promise.all(inFlight);
    clearInterval(timer);
    await awaitDuringShutdown(worker.redis, closed);
    await attempts.close();
    await awaitDuringShutdown(worker.redis, this.expireIfRunEnded(consumer.toKey("meta")));
  }

  /** BullMQ's check for stalled jobs creates the queue's `meta` key again if the coordinator has just removed it. */
  private async expireIfRunEnded(key: string): Promise<void> {
    const { redis } = this.worker;
    if (!(await redis.exists(KEYS.run(this.runId)))) await redis.pexpire(key, this.spec.timeoutMs);
  }
}
