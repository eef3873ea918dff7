import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { messageOf, RecapkitError, RowError } from "../../support/errors.js";
import { PACKAGE_ROOT } from "../../support/package.js";
import { excerpt } from "../../support/text.js";
import { type MatchResult, TIME_LIMITS_MS } from "./limits.js";

const ENTRY = new URL("dist/evaluation/answers/thread-entry.js", PACKAGE_ROOT);
const TICK_MS = 100;

interface Thread {
  worker: Worker;
  port: MessagePort;
}

/** The thread's result, or why it gave none. */
type Attempt = MatchResult | { reason: string };

let thread: Thread | undefined;
let queue: Promise<unknown> = Promise.resolve();
/** Majority voting compares the same pairs many times. Failures are not cached, so they are retried. */
const results = new LRUCache<string, Promise<MatchResult>>({
  maxSize: 2 ** 22,
  sizeCalculation: (_, key) => key.length + 100,
});

/**
 * Compares two answers on a worker thread, which is terminated if it takes too long. Pairs go one at a time, so that
 * each has the whole time limit. Throws a `RowError` if every attempt fails.
 */
export function compareOnThread(gold: string, found: string): Promise<MatchResult> {
  const key = JSON.stringify([gold, found]);
  let result = results.get(key);
  if (!result) {
    result = queue.then(() => compareWithRetries(gold, found));
    results.set(key, result);
    queue = result.catch(() => results.delete(key));
  }
  return result;
}

async function compareWithRetries(gold: string, found: string): Promise<MatchResult> {
  let reason = "";
  for (const limit of TIME_LIMITS_MS) {
    thread ??= await startThread();
    const outcome = await sendPair(thread, [gold, found], limit);
    if (typeof outcome === "string") return outcome;
    reason = outcome.reason;
    void thread.worker.terminate();
    thread = undefined;
  }
  throw new RowError(
    "comparison_failed",
    `Comparing "${excerpt(found)}" with "${excerpt(gold)}" ${reason}, in ${TIME_LIMITS_MS.length} attempts. Run it again, or mark it by hand.`,
  );
}

function startThread(): Promise<Thread> {
  const { port1: port, port2 } = new MessageChannel();
  const worker = new Worker(ENTRY, {
    workerData: port2,
    transferList: [port2],
    // Flags such as --input-type describe the caller's script, and would break a thread.
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: 512 },
  });
  return new Promise((resolve, reject) => {
    worker.on("error", (cause) => {
      const message = `The thread that compares answers did not start: ${messageOf(cause)}. Install recapkit again.`;
      reject(new RecapkitError("broken_install", message, { cause }));
    });
    worker.once("message", () => {
      worker.unref();
      resolve({ worker, port });
    });
  });
}

/** Sends one pair to the thread. The thread is unreferenced, so only this timer keeps the process alive meanwhile. */
function sendPair({ worker, port }: Thread, pair: [string, string], limitMs: number): Promise<Attempt> {
  return new Promise((resolve) => {
    const settle = (outcome: Attempt): void => {
      clearInterval(timer);
      port.off("message", settle);
      worker.off("error", onCrash);
      resolve(outcome);
    };
    const onCrash = (error: Error): void => settle({ reason: `failed (${excerpt(messageOf(error))})` });
    const cpuMs = startCpuClock();
    const timer = setInterval(() => {
      if (cpuMs() < limitMs) return;
      // If the caller blocked its own event loop, the result may be waiting unread on the port.
      settle(receiveMessageOnPort(port)?.message ?? { reason: `took over ${limitMs / 1000} seconds of CPU time` });
    }, TICK_MS);
    port.on("message", settle);
    worker.on("error", onCrash);
    port.postMessage(pair);
  });
}

/**
 * Returns a clock that advances only while this process uses the CPU, so that a busy or sleeping machine causes no
 * timeout. Node 20 has no per-thread CPU clock, so each tick is the lesser of the process's CPU time and the wall time.
 */
function startCpuClock(): () => number {
  let [total, time, cpu] = [0, performance.now(), process.cpuUsage()];
  return () => {
    const { user, system } = process.cpuUsage(cpu);
    total += Math.min(performance.now() - time, (user + system) / 1000);
    [time, cpu] = [performance.now(), process.cpuUsage()];
    return total;
  };
}
