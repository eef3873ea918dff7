import { setImmediate } from "node:timers/promises";
import { Tinypool } from "tinypool";
import { untilAborted } from "../../support/abort.js";
import { type Fault, RowError } from "../../support/errors.js";

/** A function that another thread can find: an export of `module` under its own name, on plain data. */
export interface Portable<Args extends unknown[], Result> {
  module: string;
  run: (...args: Args) => Result | Promise<Result>;
}

/** Threads take most of a second to start, which a small job never earns back. */
const CALLS_BEFORE_THREADS = 8;
/** Work queued on each thread, so that it does not run dry while the main thread is busy. */
const DEPTH = 12;

/** Runs one CPU-bound function on `size` cores. The main thread is one of them, and works when the others have enough. */
export class Threads<Args extends unknown[], Result> {
  private pool: Tinypool | undefined;
  private calls = 0;
  private queued = 0;
  private readonly capacity: number;

  constructor(
    private readonly task: Portable<Args, Result>,
    private readonly size: number,
  ) {
    this.capacity = (size - 1) * DEPTH;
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
      return await runIn(this.pool, this.task, args);
    } finally {
      this.queued--;
    }
  }

  async close(): Promise<void> {
    await this.pool?.destroy();
  }
}

/** Runs one call on a thread of its own, which the signal ends. */
export async function onThread<Args extends unknown[], Result>(
  task: Portable<Args, Result>,
  args: Args,
  signal: AbortSignal,
): Promise<Result> {
  const pool = openPool(1);
  try {
    return await untilAborted(runIn(pool, task, args), signal);
  } finally {
    await pool.destroy();
  }
}

function openPool(threads: number): Tinypool {
  return new Tinypool({
    filename: new URL("thread-entry.js", import.meta.url).href,
    minThreads: threads,
    maxThreads: threads,
    concurrentTasksPerWorker: DEPTH,
    // Flags such as --input-type describe the caller's script, and would break a thread.
    execArgv: [],
  });
}

async function runIn<Args extends unknown[], Result>(
  pool: Tinypool,
  { module, run }: Portable<Args, Result>,
  args: Args,
): Promise<Result> {
  const reply: { value: Result } | { fault: Fault } = await pool.run({ module, name: run.name, args });
  if ("fault" in reply) throw new RowError(reply.fault.cause, reply.fault.message);
  return reply.value;
}
