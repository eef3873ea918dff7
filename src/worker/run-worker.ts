import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { resolveBaseUrl } from "../models/base-url.js";
import { JOBS } from "../registry.js";
import { untilAborted } from "../support/abort.js";
import { parseOptions } from "../support/options/declare.js";
import { type WorkerOptions, workerOptions } from "./options.js";

const POLL_MS = 250;

export interface WorkerReport {
  /** How many units (pieces of a job, such as one row) this worker finished, whether they succeeded or failed. */
  units: number;
}

/**
 * Works on the jobs in the Redis `queue` until `signal` aborts. It then returns its unfinished work to the queue.
 *
 * @example const { units } = await runWorker({ queue: "redis://localhost:6379", signal });
 */
export async function runWorker(options: WorkerOptions): Promise<WorkerReport> {
  const settings = parseOptions(workerOptions, options);
  const { queue, signal, onNotice: notice = () => {} } = settings;
  for (const baseUrl of [settings.baseUrl, settings.judgeUrl, settings.embedderUrl, settings.classifierUrl])
    if (baseUrl) resolveBaseUrl({ baseUrl });
  // Redis's clients are slow to load, and most users of the library never need them.
  const { connectRedis, createRedisErrorHandler, requireRedis, displayUrl, reportOutages } = await import(
    "../jobs/queue/redis.js"
  );
  const { RunWatcher } = await import("../jobs/worker/run-watcher.js");
  const { createTaskOpener } = await import("../jobs/worker/open-task.js");
  await requireRedis(queue);

  const redis = connectRedis(queue);
  reportOutages(redis, queue, notice);
  const onRedisError = createRedisErrorHandler(notice);
  const report = { units: 0 };
  const name = `${hostname()}:${process.pid}`;
  const watcher = new RunWatcher(
    {
      name,
      redis,
      signal,
      withTask: createTaskOpener(JOBS, settings),
      onRedisError,
      onUnitProcessed: () => report.units++,
    },
    notice,
  );
  notice(`Ready. Worker ${name} (recapkit ${watcher.build}) takes jobs from ${displayUrl(queue)}.`);
  while (!signal?.aborted) {
    await untilAborted(watcher.poll(), signal).catch(onRedisError);
    await sleep(POLL_MS);
  }
  // Let the work on each job wind down, so that replies in flight are kept.
  await watcher.waitForSessions();
  redis.disconnect();
  return report;
}
