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

let thread: Thread | undefined;
let queue: Promise<unknown> = Promise.resolve();
/** Voting asks about the same pairs again and again. A failure is not kept, so that it is tried again. */
const verdicts = new LRUCache<string, Promise<MatchResult>>({
  maxSize: 2 ** 22,
  sizeCalculation: (_, key) => key.length + 100,
});

/**
 * Compares on a thread that can be ended. Pairs go one at a time, so that each has the whole time limit.
 * Throws a `RowError` where every attempt fails.
 */
export function compareOnThread(gold: string, found: string): Promise<MatchResult> {
  const key = JSON.stringify([gold, found]);
  let verdict = verdicts.get(key);
  if (!verdict) {
    verdict = queue.then(() => attempt(gold, found));
    verdicts.set(key, verdict);
    queue = verdict.catch(() => verdicts.delete(key));
  }
  return verdict;
}

async function attempt(gold: string, found: string): Promise<MatchResult> {
  let reason = "";
  for (const limit of TIME_LIMITS_MS) {
    thread ??= await start();
    const outcome = await ask(thread, [gold, found], limit);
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

function start(): Promise<Thread> {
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

/** The timer keeps the process alive while a pair is out, and nothing does afterwards. */
function ask(
  { worker, port }: Thread,
  pair: [string, string],
  limitMs: number,
): Promise<MatchResult | { reason: string }> {
  return new Promise((resolve) => {
    const settle = (outcome: MatchResult | { reason: string }): void => {
      clearInterval(timer);
      port.off("message", settle);
      worker.off("error", crashed);
      resolve(outcome);
    };
    const crashed = (error: Error): void => settle({ reason: `failed (${excerpt(messageOf(error))})` });
    const worked = workClock();
    const timer = setInterval(() => {
      if (worked() < limitMs) return;
      // Where the caller held up its own event loop, the verdict may be waiting unread.
      settle(receiveMessageOnPort(port)?.message ?? { reason: `took over ${limitMs / 1000} seconds of CPU time` });
    }, TICK_MS);
    port.on("message", settle);
    worker.on("error", crashed);
    port.postMessage(pair);
  });
}

/**
 * Counts milliseconds only while this process is running, so a busy, paused or sleeping machine adds none. Node 20 has
 * no clock for one thread, which can have worked no longer than its process, nor than the time that has passed.
 */
function workClock(): () => number {
  let [total, time, cpu] = [0, performance.now(), process.cpuUsage()];
  return () => {
    const { user, system } = process.cpuUsage(cpu);
    total += Math.min(performance.now() - time, (user + system) / 1000);
    [time, cpu] = [performance.now(), process.cpuUsage()];
    return total;
  };
}
