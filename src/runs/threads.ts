import { availableParallelism } from "node:os";
import { Tinypool } from "tinypool";
import { type Fault, RowError } from "../support/errors.js";

/** A function that another thread can find: an export of `module` under its own name, on plain data. */
export interface Portable<Args extends unknown[], Result> {
  module: string;
  run: (...args: Args) => Result | Promise<Result>;
}

/** Threads take most of a second to start, which a small job never earns back. */
const CALLS_BEFORE_THREADS = 24;

/** One thread reads and writes for all, and cannot feed more than about this many. */
export function defaultThreads(): number {
  return Math.min(availableParallelism(), 8);
}

/** Runs one CPU-bound function on several cores. */
export class Threads<Args extends unknown[], Result> {
  private pool: Tinypool | undefined;
  private calls = 0;

  constructor(
    private readonly task: Portable<Args, Result>,
    private readonly size: number,
  ) {}

  /** Enough work in hand to keep every thread busy. */
  get limits(): { concurrency: number; window: number } {
    return { concurrency: this.size * 6, window: this.size * 32 };
  }

  async run(...args: Args): Promise<Result> {
    if (this.size === 1 || ++this.calls <= CALLS_BEFORE_THREADS) return this.task.run(...args);
    this.pool ??= new Tinypool({
      filename: new URL("thread-entry.js", import.meta.url).href,
      minThreads: this.size,
      maxThreads: this.size,
      concurrentTasksPerWorker: 3,
      // Flags such as --input-type describe the caller's script, and would break a thread.
      execArgv: [],
    });
    const reply: { value: Result } | { fault: Fault } = await this.pool.run({
      module: this.task.module,
      name: this.task.run.name,
      args,
    });
    if ("fault" in reply) throw new RowError(reply.fault.cause, reply.fault.message);
    return reply.value;
  }

  async close(): Promise<void> {
    await this.pool?.destroy();
  }
}
