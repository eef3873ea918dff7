import { Session, type Staff } from "../worker/worker-session.js";
import { buildName } from "./build-id.js";
import { KEYS, type RunSpec } from "./protocol.js";

/** How long a worker stays off a run that it could not serve. Its server or its disk may be mended by then. */
const REST_MS = 300_000;

/** After Redis comes back, coordinators get this long to say that their runs go on. */
const RETURN_MS = 5000;

interface Shift {
  session: Session;
  /** Set once the session has ended. */
  restsUntil?: number;
}

/** Keeps a worker on every live run of its own build. */
export class Shifts {
  readonly build = buildName();
  private readonly shifts = new Map<string, Shift>();
  private lostAt = 0;
  private readonly working = new Set<Promise<void>>();

  constructor(
    private readonly staff: Staff,
    private readonly notice: (message: string) => void,
  ) {
    staff.redis.on("reconnecting", () => {
      this.lostAt = Date.now();
    });
  }

  /** Joins new runs, and leaves those whose coordinator is gone. */
  async follow(): Promise<void> {
    const { redis, signal } = this.staff;
    const listed = await redis.smembers(KEYS.runs);
    for (const run of new Set([...this.shifts.keys(), ...listed])) {
      const shift = this.shifts.get(run);
      if (!shift) {
        const json = await redis.get(KEYS.run(run));
        if (json && !signal?.aborted) this.join(run, JSON.parse(json));
      } else if (Date.now() > (shift.restsUntil ?? Number.POSITIVE_INFINITY) || (await this.isOver(run))) {
        shift.session.coordinatorGone();
        this.shifts.delete(run);
      }
    }
  }

  async ended(): Promise<void> {
    await Promise.all(this.working);
  }

  private async isOver(run: string): Promise<boolean> {
    return !(await this.staff.redis.exists(KEYS.run(run))) && Date.now() - this.lostAt > RETURN_MS;
  }

  private join(run: string, spec: RunSpec): void {
    const shift: Shift = { session: new Session(run, spec, this.staff) };
    this.shifts.set(run, shift);
    const working = this.work(shift.session, spec).then((isUnfit) => {
      shift.restsUntil = Date.now() + (isUnfit ? REST_MS : spec.timeoutMs);
      this.working.delete(working);
    });
    this.working.add(working);
  }

  /** Tells whether this worker could not serve the run. */
  private async work(session: Session, { job, out, build }: RunSpec): Promise<boolean> {
    const title = `${job} into ${out}`;
    if (build !== this.build) {
      this.notice(
        `Refused for ${title}: it runs recapkit ${build}, and this is ${this.build}. Install the same on both.`,
      );
      await session.refuse(this.build);
      return true;
    }
    this.notice(`Joined ${title}.`);
    const error = await session.work();
    this.notice(`Left ${title}${error ? `: ${error.message}` : "."}`);
    return error !== undefined;
  }
}
