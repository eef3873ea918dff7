import { randomUUID } from "node:crypto";
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { untilAborted } from "../../support/abort.js";
import { shortHashOf } from "../../support/hash.js";
import { throttledNotices } from "../../support/notices.js";
import { WORKER_TIMEOUT_SECONDS } from "../model-options.js";
import type { OutputFolder } from "../output/output-folder.js";
import { computeBuildId } from "../queue/build-id.js";
import { heartbeatMs, KEYS, LAST_QUEUE_KEY, PREFIX, pickSharedSettings, type RunSpec } from "../queue/protocol.js";
import {
  awaitDuringShutdown,
  connectRedis,
  createRedisErrorHandler,
  displayUrl,
  reportOutages,
} from "../queue/redis.js";
import { mapRoles, type Run, settingsByRole } from "../run.js";
import { batchPerTurn } from "../scheduling/event-loop.js";
import type { Mapper } from "../scheduling/unit-runner.js";
import type { UnitResult } from "../state/store.js";
import { Leases } from "./leases.js";
import { PendingUnits } from "./pending-units.js";
import { awaitEarlierCalls, type LastQueue } from "./recover-replies.js";
import { createRequestHandler } from "./request-handlers.js";
import { RpcServer } from "./rpc-server.js";
import { WorkerRegistry } from "./worker-registry.js";

/** How many heartbeat intervals ("ticks") with no worker pass before the user is told to start one. */
const TICKS_BEFORE_HINT = 3;

/** Returns a mapper that sends units (each one input row's work) to workers over Redis, until the run's folder closes. */
export async function startCoordinator<Unit, Config, Result>(
  run: Run<Unit, Config, Result>,
  url: string,
): Promise<Mapper<Unit, Result>> {
  const coordinator = run.folder.closeLater(new Coordinator(run, url));
  await untilAborted(coordinator.open(), run.control.signals.stop);
  return { limits: coordinator.workers, map: (unit) => coordinator.map(unit) };
}

class Coordinator<Unit, Config, Result> {
  readonly workers: WorkerRegistry;
  private readonly spec: RunSpec;
  private readonly id: string;
  private readonly redis: Redis;
  private readonly queue: Queue;
  private readonly rpcServer: RpcServer;
  private readonly units: PendingUnits;
  private readonly leases: Leases;
  private readonly onRedisError: (error: unknown) => void;
  private readonly notice: (topic: string, message: string) => void;
  private readonly enqueue = batchPerTurn<{ id: string; unit: unknown }>((units) => {
    this.addJobs(units).catch((error) => this.onRedisError(error));
  });
  private timer: NodeJS.Timeout | undefined;
  private nextUnitNumber = 0;
  private ticksWithoutWorkers = 0;
  private consecutiveShortfalls = 0;
  private isCheckingQueue = false;
  private isClosed = false;

  constructor(
    private readonly run: Run<Unit, Config, Result>,
    private readonly url: string,
  ) {
    const { control, notice } = run;
    this.spec = createRunSpec(run);
    this.id = `${this.spec.folder}-${randomUUID().slice(0, 8)}`;
    this.notice = throttledNotices(notice);
    this.redis = connectRedis(url);
    reportOutages(this.redis, url, notice);
    this.queue = this.openQueue(this.id);
    this.units = new PendingUnits(control.signals);
    this.workers = new WorkerRegistry(this.spec.timeoutMs / heartbeatMs(this.spec), notice);
    this.leases = new Leases(run.budget);
    this.onRedisError = createRedisErrorHandler(notice);
    this.rpcServer = new RpcServer(this.redis, this.spec.folder, run, {
      runId: this.id,
      handle: createRequestHandler(run, this.units, this.workers, this.leases, this.spec.build),
    });
  }

  async open(): Promise<void> {
    await this.queue.waitUntilReady();
    await this.removeDeadRuns();
    const { folder, control, meter, notice } = this.run;
    const callMs = Math.max(0, ...Object.values(this.spec.servers).map(({ timeout }) => timeout * 1000));
    const lastQueue: LastQueue = { url: displayUrl(this.url), folder: this.spec.folder, callMs };
    await awaitEarlierCalls(this.redis, lastQueue, notice, control.signals.stop);
    await this.rpcServer.processBacklog();
    if (this.isClosed) return;
    folder.store.durableTransaction(() => folder.store.put("meta", LAST_QUEUE_KEY, lastQueue));
    await this.announce();
    if (this.isClosed) return;
    void this.rpcServer.listen();
    this.redis.on("ready", () => this.units.excuseAttempts());
    this.timer = setInterval(() => this.tick(), heartbeatMs(this.spec));
    meter.details.workers = 0;
  }

  async map(unit: Unit): Promise<UnitResult<Result>> {
    this.run.control.signals.stop.throwIfAborted();
    const id = `unit-${this.nextUnitNumber++}`;
    this.enqueue({ id, unit });
    return (await this.units.add(id, unit)) as UnitResult<Result>;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.timer);
    this.rpcServer.close();
    // Let the last responses be published first. A worker stops waiting for them once it sees that the run is gone.
    await new Promise(setImmediate);
    await awaitDuringShutdown(this.redis, this.remove(this.id, this.queue));
    await awaitDuringShutdown(this.redis, this.queue.close());
    this.redis.disconnect();
  }

  private openQueue(id: string): Queue {
    const options = { connection: this.redis, prefix: PREFIX, streams: { events: { maxLen: 100 } } };
    return new Queue(id, options).on("error", () => {});
  }

  private async addJobs(units: { id: string; unit: unknown }[]): Promise<void> {
    if (this.isClosed) return;
    const cleanup = { removeOnComplete: true, removeOnFail: true };
    const jobs = units.map(({ id, unit }) => ({ name: "unit", data: { unit }, opts: { jobId: id, ...cleanup } }));
    await this.queue.addBulk(jobs);
  }

  /** Publishes the run's spec for workers, or extends its expiry. */
  private async announce(): Promise<void> {
    const { redis, id, spec } = this;
    const ttlMs = Math.ceil(2 * spec.timeoutMs);
    if ((await redis.pexpire(KEYS.run(id), ttlMs)) === 0 && !this.isClosed)
      await redis.set(KEYS.run(id), JSON.stringify(spec), "PX", ttlMs);
    if (!this.isClosed) await redis.sadd(KEYS.runs, id);
  }

  /** Runs once per heartbeat interval: drops dead workers, frees their units, locks and budget, and checks the queue. */
  private tick(): void {
    if (this.redis.status !== "ready") return;
    const { workers, units, run } = this;
    const error = workers.tick();
    if (error) run.control.stop(error);
    const isGone = (workerId: string): boolean => !workers.has(workerId);
    units.failAttempts(isGone);
    this.leases.releaseAll(isGone);
    run.meter.details.workers = workers.size;
    this.ticksWithoutWorkers = workers.size === 0 && units.size > 0 ? this.ticksWithoutWorkers + 1 : 0;
    if (this.ticksWithoutWorkers > TICKS_BEFORE_HINT)
      this.notice("no workers", `Waiting for workers. Start one with: recapkit worker --queue ${displayUrl(this.url)}`);
    if (this.isCheckingQueue) return;
    this.isCheckingQueue = true;
    this.requeueLostUnits()
      .catch(this.onRedisError)
      .finally(() => {
        this.isCheckingQueue = false;
      });
  }

  /** Enqueues the pending units again if Redis has lost any. BullMQ ignores a job whose id it already has. */
  private async requeueLostUnits(): Promise<void> {
    await this.announce();
    const pending = this.units.list();
    const queued = await this.queue.getJobCountByTypes("waiting", "active");
    const stillPending = new Set(this.units.list().map(({ id }) => id));
    const expected = pending.filter(({ id }) => stillPending.has(id));
    // A single shortfall may only mean that new units are still on their way to Redis.
    this.consecutiveShortfalls = queued < expected.length ? this.consecutiveShortfalls + 1 : 0;
    if (this.consecutiveShortfalls > 1) await this.addJobs(expected);
  }

  /** Removes the queues of killed coordinators, and of this folder's earlier runs. */
  private async removeDeadRuns(): Promise<void> {
    for (const id of await this.redis.smembers(KEYS.runs)) {
      if (!id.startsWith(this.spec.folder) && (await this.redis.exists(KEYS.run(id)))) continue;
      const queue = this.openQueue(id);
      await this.remove(id, queue);
      await queue.close();
    }
  }

  private async remove(id: string, queue: Queue): Promise<void> {
    await this.redis.del(KEYS.run(id));
    await queue.obliterate({ force: true });
    await this.redis.srem(KEYS.runs, id);
  }
}

function createRunSpec<Unit, Config, Result>(run: Run<Unit, Config, Result>): RunSpec {
  const { job, settings, folder, provenance } = run;
  const servers = settingsByRole(job, settings);
  return {
    build: computeBuildId(),
    job: job.job,
    out: settings.out,
    folder: folderId(folder),
    config: job.sharedConfig ?? job.config,
    concurrency: job.concurrency,
    servers: mapRoles(servers, pickSharedSettings),
    price: settings.price,
    cacheVersions: mapRoles(servers, (_, role) => provenance.cacheVersions(role)),
    scratch: resolve(folder.staging),
    timeoutMs: Math.round((settings.workerTimeout ?? WORKER_TIMEOUT_SECONDS) * 1000),
  };
}

/** An id that all runs in a folder share. It differs for a copy, or for the same path on another machine. */
function folderId({ store, path }: OutputFolder): string {
  const id = store.get<string>("meta", "queue_id") ?? randomUUID();
  store.put("meta", "queue_id", id);
  return shortHashOf([id, realpathSync(path)]);
}
