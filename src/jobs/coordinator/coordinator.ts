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
import { batcher } from "../queue/batcher.js";
import { buildName } from "../queue/build-id.js";
import { beatMs, KEYS, PREFIX, QUEUE_NOTE, type RunSpec, sharedSettings } from "../queue/protocol.js";
import { connectRedis, ifRedisAnswers, refusalNotices, shownUrl, watchRedis } from "../queue/redis.js";
import { mapRoles, type Run, serversOf } from "../run.js";
import type { Mapper } from "../scheduling/unit-runner.js";
import type { Mapped } from "../state/store.js";
import { Holds } from "./leases.js";
import { OpenUnits } from "./pending-units.js";
import { awaitEarlierCalls, type QueueNote } from "./recover-replies.js";
import { Desk } from "./request-handlers.js";
import { Inbox } from "./rpc-server.js";
import { Roster } from "./worker-registry.js";

const BEATS_BEFORE_HINT = 3;

/** Has a run's units mapped by the workers on a Redis, until its folder closes. */
export async function dispatch<Unit, Config, Result>(
  run: Run<Unit, Config, Result>,
  url: string,
): Promise<Mapper<Unit, Result>> {
  const dispatcher = run.folder.own(new Dispatcher(run, url));
  await untilAborted(dispatcher.open(), run.stopper.signals.stop);
  return { limits: dispatcher.roster, map: (unit) => dispatcher.map(unit) };
}

class Dispatcher<Unit, Config, Result> {
  readonly roster: Roster;
  private readonly spec: RunSpec;
  private readonly id: string;
  private readonly redis: Redis;
  private readonly queue: Queue;
  private readonly inbox: Inbox;
  private readonly units: OpenUnits;
  private readonly holds: Holds;
  private readonly redisRefused: (error: unknown) => void;
  private readonly notice: (topic: string, message: string) => void;
  private readonly enqueue = batcher<{ id: string; unit: unknown }>((units) => {
    this.addJobs(units).catch((error) => this.redisRefused(error));
  });
  private timer: NodeJS.Timeout | undefined;
  private count = 0;
  private lonelyBeats = 0;
  private shortSweeps = 0;
  private isSweeping = false;
  private isClosed = false;

  constructor(
    private readonly run: Run<Unit, Config, Result>,
    private readonly url: string,
  ) {
    const { folder, stopper, notice } = run;
    this.spec = specOf(run);
    this.id = `${this.spec.folder}-${randomUUID().slice(0, 8)}`;
    this.notice = throttledNotices(notice);
    this.redis = connectRedis(url);
    watchRedis(this.redis, url, notice);
    this.queue = this.queueOf(this.id);
    this.units = new OpenUnits(stopper.signals);
    this.roster = new Roster(this.spec.timeoutMs / beatMs(this.spec), notice);
    this.holds = new Holds(run.budget);
    this.redisRefused = refusalNotices(notice);
    const desk = new Desk(run, this.units, this.roster, this.holds, this.spec.build);
    this.inbox = new Inbox(this.redis, KEYS.inbox(this.spec.folder), {
      run: this.id,
      store: folder.store,
      serve: (request, session) => desk.serve(request, session),
      onError: (error) => stopper.stop(error),
    });
  }

  async open(): Promise<void> {
    await this.queue.waitUntilReady();
    await this.removeDeadRuns();
    const { folder, stopper, notice } = this.run;
    const timeouts = Object.values(this.spec.servers).map(({ timeout }) => timeout * 1000);
    const note: QueueNote = { url: shownUrl(this.url), folder: this.spec.folder, callMs: Math.max(0, ...timeouts) };
    await awaitEarlierCalls(this.redis, note, notice, stopper.signals.stop);
    await this.inbox.drain();
    if (this.isClosed) return;
    folder.store.durably(() => folder.store.put("meta", QUEUE_NOTE, note));
    await this.announce();
    if (this.isClosed) return;
    void this.inbox.listen();
    this.redis.on("ready", () => this.units.excuseAttempts());
    this.timer = setInterval(() => this.beat(), beatMs(this.spec));
    this.run.meter.details.workers = 0;
  }

  async map(unit: Unit): Promise<Mapped<Result>> {
    this.run.stopper.signals.stop.throwIfAborted();
    const id = `unit-${this.count++}`;
    this.enqueue({ id, unit });
    return (await this.units.add(id, unit)) as Mapped<Result>;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.timer);
    this.inbox.close();
    await ifRedisAnswers(this.redis, this.remove(this.id, this.queue));
    await ifRedisAnswers(this.redis, this.queue.close());
    this.redis.disconnect();
  }

  private queueOf(id: string): Queue {
    const options = { connection: this.redis, prefix: PREFIX, streams: { events: { maxLen: 100 } } };
    return new Queue(id, options).on("error", () => {});
  }

  private async addJobs(units: { id: string; unit: unknown }[]): Promise<void> {
    if (this.isClosed) return;
    const kept = { removeOnComplete: true, removeOnFail: true };
    await this.queue.addBulk(
      units.map(({ id, unit }) => ({ name: "unit", data: { unit }, opts: { jobId: id, ...kept } })),
    );
  }

  private async announce(): Promise<void> {
    const { redis, id, spec } = this;
    const lifeMs = Math.ceil(2 * spec.timeoutMs);
    if ((await redis.pexpire(KEYS.run(id), lifeMs)) === 0 && !this.isClosed)
      await redis.set(KEYS.run(id), JSON.stringify(spec), "PX", lifeMs);
    if (!this.isClosed) await redis.sadd(KEYS.runs, id);
  }

  private beat(): void {
    if (this.redis.status !== "ready") return;
    const { roster, units, run } = this;
    const error = roster.beat();
    if (error) run.stopper.stop(error);
    const isGone = (session: string): boolean => !roster.has(session);
    units.loseAttempts(isGone);
    this.holds.releaseAll(isGone);
    run.meter.details.workers = roster.size;
    this.lonelyBeats = roster.size === 0 && units.size > 0 ? this.lonelyBeats + 1 : 0;
    if (this.lonelyBeats > BEATS_BEFORE_HINT)
      this.notice("lonely", `Waiting for workers. Start one with: recapkit worker --queue ${shownUrl(this.url)}`);
    if (this.isSweeping) return;
    this.isSweeping = true;
    this.sweep()
      .catch((refusal) => this.redisRefused(refusal))
      .finally(() => {
        this.isSweeping = false;
      });
  }

  /** Puts back whatever Redis has lost. BullMQ ignores a job whose id it has. */
  private async sweep(): Promise<void> {
    await this.announce();
    const open = this.units.list();
    const queued = await this.queue.getJobCountByTypes("waiting", "active");
    const stillOpen = new Set(this.units.list().map(({ id }) => id));
    const expected = open.filter(({ id }) => stillOpen.has(id));
    // Once may only mean that new units are on their way.
    this.shortSweeps = queued < expected.length ? this.shortSweeps + 1 : 0;
    if (this.shortSweeps > 1) await this.addJobs(expected);
  }

  /** Those of killed coordinators, this folder's or any other's. */
  private async removeDeadRuns(): Promise<void> {
    for (const id of await this.redis.smembers(KEYS.runs)) {
      if (!id.startsWith(this.spec.folder) && (await this.redis.exists(KEYS.run(id)))) continue;
      const queue = this.queueOf(id);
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

function specOf<Unit, Config, Result>({ job, settings, folder, pins }: Run<Unit, Config, Result>): RunSpec {
  return {
    build: buildName(),
    job: job.job,
    out: settings.out,
    folder: folderId(folder),
    config: job.sharedConfig ?? job.config,
    concurrency: job.concurrency,
    servers: mapRoles(serversOf(job, settings), sharedSettings),
    price: settings.price,
    redraws: mapRoles(serversOf(job, settings), (_, role) => pins.redraws(role)),
    scratch: resolve(folder.staging),
    timeoutMs: Math.round((settings.workerTimeout ?? WORKER_TIMEOUT_SECONDS) * 1000),
  };
}

/** The same for each run in a folder, and another for a copy of it or for the same path on another machine. */
function folderId({ store, path }: OutputFolder): string {
  const id = store.get<string>("meta", "queue_id") ?? randomUUID();
  store.put("meta", "queue_id", id);
  return shortHashOf([id, realpathSync(path)]);
}
