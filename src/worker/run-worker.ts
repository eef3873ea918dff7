import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { baseUrlOf } from "../models/base-url.js";
import { JOBS } from "../registry.js";
import { untilAborted } from "../support/abort.js";
import { parseOptions } from "../support/options/declare.js";
import { type WorkerOptions, workerOptions } from "./options.js";

const POLL_MS = 250;

export interface WorkerReport {
  /** Units mapped, with a result or a fault. */
  units: number;
}

/**
 * Works on the jobs that are given the same `queue`, until `signal` aborts. It then hands its units back and resolves.
 *
 * @example const { units } = await runWorker({ queue: "redis://localhost:6379", signal });
 */
export async function runWorker(options: WorkerOptions): Promise<WorkerReport> {
  const settings = parseOptions(workerOptions, options);
  const { queue, signal, onNotice: notice = () => {} } = settings;
  for (const baseUrl of [settings.baseUrl, settings.judgeUrl, settings.embedderUrl])
    if (baseUrl) baseUrlOf({ baseUrl });
  // Redis's clients are slow to load, and most users of the library never need them.
  const { connectRedis, refusalNotices, requireRedis, shownUrl, watchRedis } = await import("../jobs/queue/redis.js");
  const { Shifts } = await import("../jobs/queue/shifts.js");
  const { taskOpener } = await import("../jobs/worker/open-task.js");
  await requireRedis(queue);

  const redis = connectRedis(queue);
  watchRedis(redis, queue, notice);
  const onRedisError = refusalNotices(notice);
  const report = { units: 0 };
  const name = `${hostname()}:${process.pid}`;
  const shifts = new Shifts(
    { name, redis, signal, withTask: taskOpener(JOBS, settings), onRedisError, onMapped: () => report.units++ },
    notice,
  );
  notice(`Ready. Worker ${name} (recapkit ${shifts.build}) takes jobs from ${shownUrl(queue)}.`);
  while (!signal?.aborted) {
    await untilAborted(shifts.follow(), signal).catch(onRedisError);
    await sleep(POLL_MS);
  }
  await shifts.ended();
  redis.disconnect();
  return report;
}
