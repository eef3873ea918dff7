import { onTestFinished, vi } from "vitest";
import { runWorker } from "../../dist/index.js";
import { startRedis } from "./redis.js";
import { start } from "./workspace.js";

export const until = (isSo) => vi.waitUntil(isSo, { timeout: 120_000, interval: 20 });

/** A Redis for one test, with ways to put workers on it. */
export async function queue(options) {
  const redis = await startRedis(options);
  onTestFinished(redis.close);
  return Object.assign(redis, {
    options: { queue: redis.url },
    flags: ["--queue", redis.url],
    /** Runs a worker in this process, which starts much faster than a new one. */
    worker(own = {}) {
      const stop = new AbortController();
      const notices = [];
      const onNotice = (message) => notices.push(message);
      const done = runWorker({ queue: redis.url, threads: 1, ...own, signal: stop.signal, onNotice });
      const leave = () => {
        stop.abort();
        return done;
      };
      onTestFinished(leave);
      return { leave, notices };
    },
    workerProcess(flags = [], own = {}) {
      const worker = start(["worker", "--queue", redis.url, ...flags], own);
      onTestFinished(() => worker.child.kill("SIGKILL"));
      return worker;
    },
  });
}
