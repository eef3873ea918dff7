import { RecapkitError } from "../../support/errors.js";
import { sum } from "../../support/numbers.js";
import type { Params } from "../queue/protocol.js";
import type { ConcurrencyLimits } from "../scheduling/map-in-order.js";

/** Bounds on the units of work in Redis, queued or running. Within them, we keep twice what the workers can run at once. */
const QUEUE_SIZE = { min: 16, max: 16_384 };
/** If no worker is present this many ticks (heartbeats) after one failed, the run stops. The delay lets others start up. */
const ERROR_TICKS = { from: 3, to: 30 };

interface LiveWorker {
  name: string;
  capacity: number;
  /** Counted in ticks rather than time, so that a pause of the coordinator or Redis does not make workers look dead. */
  silentTicks: number;
}

/** Tracks the live workers of a run by their heartbeats, and sizes the queue to their capacity. */
export class WorkerRegistry implements ConcurrencyLimits {
  private readonly workers = new Map<string, LiveWorker>();
  private lastError: { error: RecapkitError; ticks: number } | undefined;
  private listener = (): void => {};
  concurrency = QUEUE_SIZE.min;

  constructor(
    private readonly maxSilentTicks: number,
    private readonly notice: (message: string) => void,
  ) {}

  get size(): number {
    return this.workers.size;
  }

  /** The most units that may be started but not yet written out, since results are written in input order. */
  get window(): number {
    return 512 + this.concurrency * 2;
  }

  onRaised(listener: () => void): void {
    this.listener = listener;
  }

  has(workerId: string): boolean {
    return this.workers.has(workerId);
  }

  onHeartbeat(workerId: string, { name, capacity }: Params<"heartbeat">): void {
    const isNew = !this.workers.has(workerId);
    this.workers.set(workerId, { name, capacity, silentTicks: 0 });
    if (!isNew) return;
    this.notice(`Worker ${name} joined.`);
    this.resize();
  }

  onLeave(workerId: string, { name, error }: Params<"leave">): void {
    if (this.workers.delete(workerId) || error) this.notice(`Worker ${name} left${error ? `: ${error.message}` : "."}`);
    if (error) this.lastError = { error: new RecapkitError(error.code, `Worker ${name}: ${error.message}`), ticks: 0 };
    this.resize();
  }

  /** Drops the workers that have gone silent. Returns an error if one has left the run without workers. */
  tick(): RecapkitError | undefined {
    for (const [workerId, worker] of this.workers) {
      if (++worker.silentTicks <= this.maxSilentTicks) continue;
      this.workers.delete(workerId);
      this.notice(`Worker ${worker.name} is silent. Its units go to the others.`);
      this.resize();
    }
    const ticks = this.lastError ? ++this.lastError.ticks : 0;
    return this.size === 0 && ticks >= ERROR_TICKS.from && ticks <= ERROR_TICKS.to ? this.lastError?.error : undefined;
  }

  private resize(): void {
    const capacity = sum([...this.workers.values()].map((worker) => worker.capacity));
    this.concurrency = Math.min(Math.max(2 * capacity, QUEUE_SIZE.min), QUEUE_SIZE.max);
    this.listener();
  }
}
