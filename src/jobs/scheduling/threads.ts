import { setImmediate } from "node:timers/promises";
import { Tinypool } from "tinypool";
import { untilAborted } from "../../support/abort.js";
import { type Fault, RowError } from "../../support/errors.js";

/** A function on plain data that another thread can import. `module` must export it under its own name. */
export interface ExportedFunction<Args extends unknown[], Result> {
  module: string;
  run: (...args: Args) => Result | Promise<Result>;
}

/** Threads take most of a second to start, so a small job is faster without them. */
const CALLS_BEFORE_THREADS = 8;
/** Calls queued on each thread, so that it stays busy while the main thread is occupied. */
const QUEUE_DEPTH = 12;

/** Runs a CPU-bound function on `size` cores. The main thread counts as one, and takes calls when the queues are full. */
export class ThreadPool<Args extends unknown[], Result> {
  private pool: Tinypool | undefined;
  private calls = 0;
  private queued = 0;
  private readonly capacity: number;

  constructor(
    private readonly task: ExportedFunction<Args, Result>,
    private readonly size: number,
  ) {
    this.capacity = (size - 1) * QUEUE_DEPTH;
  }

  get limits(): { concurrency: number; window: number } {
    return { concurrency: this.capacity + 1, window: this.size * 64 };
  }

  async run(...args: Args): Promise<Result> {
    if (++this.calls <= CALLS_BEFORE_THREADS || this.queued >= this.capacity) {
      await setImmediate();
      return this.task.run(...args);
    }
    this.pool ??= openPool(this.size - 1);
    this.queued++;
    try {
      return await runInPool(this.pool, this.task, args);
    } finally {
      this.queued--;
    }
  }

  async close(): Promise<void> {
    await this.pool?.destroy();
  }
}

/** Runs one call on a new thread, which is killed if the signal aborts. */
export async function runOnThread<Args extends unknown[], Result>(
  task: ExportedFunction<Args, Result>,
  args: Args,
  signal: AbortSignal,
): Promise<Result> {
  const pool = openPool(1);
  try {
    return await untilAborted(runInPool(pool, task, args), signal);
  } finally {
    await pool.destroy();
  }
}

function openPool(threads: number): Tinypool {
  return new Tinypool({
    filename: new URL("thread-entry.js", import.meta.url).href,
    minThreads: threads,
    maxThreads: threads,
    concurrentTasksPerWorker: QUEUE_DEPTH,
    // Flags such as --input-type describe the caller's script, and would break a thread.
    execArgv: [],
  });
}

async function runInPool<Args extends unknown[], Result>(
  pool: Tinypool,
  { module, run }: ExportedFunction<Args, Result>,
  args: Args,
): Promise<Result> {
  const reply: { value: Result } | { fault: Fault } = await pool.run({ module, name: run.name, args });
  if ("fault" in reply) throw new RowError(reply.fault.cause, reply.fault.message);
  return reply.value;
}
