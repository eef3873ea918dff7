import { computeBuildId } from "../queue/build-id.js";
import { KEYS, type RunSpec } from "../queue/protocol.js";
import { type WorkerProcess, WorkerSession } from "./worker-session.js";

/** How long a worker waits before rejoining a run that it left with an error. The cause may be fixed by then. */
const REJOIN_DELAY_MS = 300_000;

/** After a Redis outage, each run's coordinator (its main process) gets this long to announce it again, or it has ended. */
const RECONNECT_GRACE_MS = 5000;

interface JoinedRun {
  session: WorkerSession;
  /** When the worker may join the run again. It is set once the session has ended. */
  rejoinAt?: number;
}

/** Watches Redis for live runs, and works for each one that uses the same recapkit build, in its own `WorkerSession`. */
export class RunWatcher {
  readonly build = computeBuildId();
  private readonly joinedRuns = new Map<string, JoinedRun>();
  private disconnectedAt = 0;
  private readonly working = new Set<Promise<void>>();

  constructor(
    private readonly worker: WorkerProcess,
    private readonly notice: (message: string) => void,
  ) {
    worker.redis.on("reconnecting", () => {
      this.disconnectedAt = Date.now();
    });
  }

  /** Joins new runs, and leaves those whose coordinator is gone. */
  async poll(): Promise<void> {
    const { redis, signal } = this.worker;
    const listed = await redis.smembers(KEYS.runs);
    for (const run of new Set([...this.joinedRuns.keys(), ...listed])) {
      const joined = this.joinedRuns.get(run);
      if (!joined) {
        const json = await redis.get(KEYS.run(run));
        if (json && !signal?.aborted) this.join(run, JSON.parse(json));
      } else if (Date.now() > (joined.rejoinAt ?? Number.POSITIVE_INFINITY) || (await this.isOver(run))) {
        joined.session.coordinatorGone();
        this.joinedRuns.delete(run);
      }
    }
  }

  async waitForSessions(): Promise<void> {
    await Promise.all(this.working);
  }

  private async isOver(run: string): Promise<boolean> {
    return !(await this.worker.redis.exists(KEYS.run(run))) && Date.now() - this.disconnectedAt > RECONNECT_GRACE_MS;
  }

  private join(run: string, spec: RunSpec): void {
    const joined: JoinedRun = { session: new WorkerSession(run, spec, this.worker) };
    this.joinedRuns.set(run, joined);
    const working = this.work(joined.session, spec).then((hasFailed) => {
      joined.rejoinAt = Date.now() + (hasFailed ? REJOIN_DELAY_MS : spec.timeoutMs);
      this.working.delete(working);
    });
    this.working.add(working);
  }

  /** Returns true if this worker failed to serve the run. */
  private async work(session: WorkerSession, { job, out, build }: RunSpec): Promise<boolean> {
    const title = `${job} into ${out}`;
    if (build !== this.build) {
      const reason = `it runs recapkit ${build}, and this is ${this.build}`;
      this.notice(`Refused for ${title}: ${reason}. Install the same on both.`);
      await session.refuse(this.build);
      return true;
    }
    this.notice(`Joined ${title}.`);
    const error = await session.work();
    this.notice(`Left ${title}${error ? `: ${error.message}` : "."}`);
    return error !== undefined;
  }
}
