import { RecapkitError } from "../../support/errors.js";
import { sum } from "../../support/numbers.js";
import type { Params } from "../queue/protocol.js";
import type { Limits } from "../scheduling/map-in-order.js";

/** As many units wait as the workers have in hand, within these bounds. */
const QUEUED = { least: 16, most: 16_384 };
/** A worker's fault stops the run if no worker is on it so many beats later. Others may just be starting. */
const FAULT_BEATS = { from: 3, to: 30 };

interface Member {
  name: string;
  capacity: number;
  /** Counted in beats and not in time, so that a pause of the coordinator or of Redis is not held against it. */
  silentBeats: number;
}

/** The workers on a run, which set how many units are queued. */
export class Roster implements Limits {
  private readonly members = new Map<string, Member>();
  private lastFault: { error: RecapkitError; beats: number } | undefined;
  private onRaised = (): void => {};
  concurrency = QUEUED.least;

  constructor(
    private readonly beatsToLive: number,
    private readonly notice: (message: string) => void,
  ) {}

  get size(): number {
    return this.members.size;
  }

  get window(): number {
    return 512 + this.concurrency * 2;
  }

  whenRaised(listener: () => void): void {
    this.onRaised = listener;
  }

  has(session: string): boolean {
    return this.members.has(session);
  }

  heardFrom(session: string, { name, capacity }: Params<"alive">): void {
    const isNew = !this.members.has(session);
    this.members.set(session, { name, capacity, silentBeats: 0 });
    if (!isNew) return;
    this.notice(`Worker ${name} joined.`);
    this.resize();
  }

  left(session: string, { name, error }: Params<"leave">): void {
    if (this.members.delete(session) || error) this.notice(`Worker ${name} left${error ? `: ${error.message}` : "."}`);
    if (error) this.lastFault = { error: new RecapkitError(error.code, `Worker ${name}: ${error.message}`), beats: 0 };
    this.resize();
  }

  /** Drops workers that have gone silent. Gives the error that took the last worker off the run, if one did. */
  beat(): RecapkitError | undefined {
    for (const [session, member] of this.members) {
      if (++member.silentBeats <= this.beatsToLive) continue;
      this.members.delete(session);
      this.notice(`Worker ${member.name} is silent. Its units go to the others.`);
      this.resize();
    }
    const beats = this.lastFault ? ++this.lastFault.beats : 0;
    return this.size === 0 && beats >= FAULT_BEATS.from && beats <= FAULT_BEATS.to ? this.lastFault?.error : undefined;
  }

  private resize(): void {
    const capacity = sum([...this.members.values()].map((member) => member.capacity));
    this.concurrency = Math.min(Math.max(2 * capacity, QUEUED.least), QUEUED.most);
    this.onRaised();
  }
}
