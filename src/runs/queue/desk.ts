import pLimit, { type LimitFunction } from "p-limit";
import { throttledNotices } from "../../support/notices.js";
import { Limiter } from "../limiter.js";
import { type Role, type Run, serversOf } from "../run.js";
import type { Attempt, OpenUnits } from "./open-units.js";
import type { Method, Params, Request, Requests } from "./protocol.js";
import type { Roster } from "./roster.js";

type Handlers = {
  [Name in Exclude<Method, "record">]: (
    params: Params<Name>,
    session: string,
  ) => ReturnType<Requests[Name]> | Promise<ReturnType<Requests[Name]>>;
};

interface Hold {
  granted: Promise<void>;
  release(): void;
}

/** Many workers say the same thing. */
const NOTICE_EVERY_MS = 600_000;

/** Answers workers from the run's own store, rate limits and budget, which they thereby share. */
export class Desk<Unit, Config, Result> {
  private readonly limiters = new Map<string, Limiter>();
  private readonly askers = new Map<string, { turn: LimitFunction; users: number }>();
  private readonly holds = new WeakMap<Attempt, Map<number, Hold>>();
  private readonly handlers: Handlers;

  constructor(
    private readonly run: Run<Unit, Config, Result>,
    private readonly units: OpenUnits,
    roster: Roster,
    build: string,
  ) {
    const { folder, stopper, warn } = run;
    const notice = throttledNotices(run.notice, NOTICE_EVERY_MS);
    this.handlers = {
      refuse: ({ name, build: other }) =>
        notice(
          name,
          `Worker ${name} is refused: it runs recapkit ${other}, and this is ${build}. Install the same on both.`,
        ),
      alive: (params, session) => {
        roster.heardFrom(session, params);
        return { isStopping: stopper.signals.stop.aborted };
      },
      leave: (params, session) => roster.left(session, params),
      notice: ({ topic, message }) => (topic ? warn(topic, message) : notice(message, message)),
      begin: (params, session) => units.begin(params, session),
      end: (params) => units.end(params),
      reply: ({ attempt, key }) => {
        this.current(attempt);
        return folder.store.reply(key);
      },
      hold: (params) => this.hold(params),
      release: ({ attempt, hold }) => this.holds.get(this.current(attempt))?.get(hold)?.release(),
      turn: async ({ role, model, tokens }) => {
        const limiter = this.limiter(role, model);
        await limiter.acquire(tokens);
        limiter.release();
      },
      slow: ({ role, model, pauseMs = 0, extraTokens = 0 }) => {
        this.limiter(role, model).pause(pauseMs);
        this.limiter(role, model).succeeded(extraTokens);
      },
    };
  }

  /** A rejection denies the request. */
  async serve({ method, params }: Request, session: string): Promise<unknown> {
    return this.handlers[method as keyof Handlers](params as never, session);
  }

  private current(id: string): Attempt {
    const attempt = this.units.attempt(id);
    if (!attempt) throw new Error("The attempt is over.");
    return attempt;
  }

  /** Only rates are shared. Each worker keeps its own number of requests in flight. */
  private limiter(role: Role, model: string): Limiter {
    const { job, settings, stopper } = this.run;
    const { rpm, tpm } = serversOf(job, settings)[role] ?? settings;
    const limiter =
      this.limiters.get(`${role} ${model}`) ??
      new Limiter({ rpm, tpm, workers: Number.MAX_SAFE_INTEGER }, stopper.signals.stop);
    this.limiters.set(`${role} ${model}`, limiter);
    return limiter;
  }

  private hold({ attempt: id, hold: number, what }: Params<"hold">): Promise<void> {
    const attempt = this.current(id);
    const holds = this.holds.get(attempt) ?? this.openHolds(attempt);
    const known = holds.get(number);
    if (known) return known.granted;
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const granted = new Promise<void>((grant, deny) => {
      const keep = async (): Promise<void> => {
        attempt.over.signal.throwIfAborted();
        grant();
        await released;
      };
      const { budget } = this.run;
      ("key" in what ? this.soleAsker(what.key, keep) : budget?.holding("calls", what.cost, keep))?.catch(deny);
    });
    holds.set(number, { granted, release });
    return granted;
  }

  private openHolds(attempt: Attempt): Map<number, Hold> {
    const holds = new Map<number, Hold>();
    this.holds.set(attempt, holds);
    attempt.over.signal.addEventListener("abort", () => {
      for (const { release } of holds.values()) release();
    });
    return holds;
  }

  private async soleAsker(key: string, work: () => Promise<void>): Promise<void> {
    const entry = this.askers.get(key) ?? { turn: pLimit(1), users: 0 };
    this.askers.set(key, entry);
    entry.users++;
    try {
      await entry.turn(work);
    } finally {
      if (--entry.users === 0) this.askers.delete(key);
    }
  }
}
