import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { messageOf, RecapkitError } from "../support/errors.js";
import { PACKAGE_ROOT } from "../support/package.js";
import { TIME_LIMIT_MS, type Verdict } from "./limits.js";

const ENTRY = new URL("dist/answers/thread-entry.js", PACKAGE_ROOT);

interface Thread {
  worker: Worker;
  port: MessagePort;
}

let thread: Thread | undefined;
let queue: Promise<unknown> = Promise.resolve();
/** Voting asks about the same pairs again and again, and a hostile one should cost its time only once. */
const verdicts = new LRUCache<string, Promise<Verdict>>({
  maxSize: 2 ** 22,
  sizeCalculation: (_, key) => key.length + 100,
});

/** Compares on a thread that can be ended. Pairs go one at a time, so that each has the whole time limit. */
export function compareOnThread(gold: string, found: string): Promise<Verdict> {
  const key = JSON.stringify([gold, found]);
  let verdict = verdicts.get(key);
  if (!verdict) {
    verdict = queue.then(async () => {
      thread ??= await start();
      return ask(thread, [gold, found]);
    });
    verdicts.set(key, verdict);
    queue = verdict.catch(() => verdicts.delete(key));
  }
  return verdict;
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
    // Once started, a thread that dies leaves its pair to the time limit.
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
function ask({ worker, port }: Thread, pair: [string, string]): Promise<Verdict> {
  return new Promise((resolve) => {
    const settle = (verdict: Verdict): void => {
      clearTimeout(timer);
      port.off("message", settle);
      resolve(verdict);
    };
    const timer = setTimeout(() => {
      // Where the caller held up its own event loop, the verdict may be waiting unread.
      const waiting = receiveMessageOnPort(port);
      if (!waiting) {
        thread = undefined;
        void worker.terminate();
      }
      settle(waiting?.message ?? "undecided");
    }, TIME_LIMIT_MS);
    port.on("message", settle);
    port.postMessage(pair);
  });
}
