import { throttledNotices } from "../../support/notices.js";
import { Limiter } from "../calls/rate-limiter.js";
import type { Method, Params, Request, Requests } from "../queue/protocol.js";
import { type Role, type Run, serversOf } from "../run.js";
import type { Holds } from "./leases.js";
import type { OpenUnits } from "./pending-units.js";
import type { Roster } from "./worker-registry.js";

type Handlers = {
  [Name in Exclude<Method, "record">]: (
    params: Params<Name>,
    session: string,
  ) => ReturnType<Requests[Name]> | Promise<ReturnType<Requests[Name]>>;
};

/** Answers workers from the run's own store, rate limits and budget, which they thereby share. */
export class Desk<Unit, Config, Result> {
  private readonly limiters = new Map<string, Limiter>();
  private readonly handlers: Handlers;

  constructor(
    private readonly run: Run<Unit, Config, Result>,
    private readonly units: OpenUnits,
    roster: Roster,
    holds: Holds,
    build: string,
  ) {
    const { folder, stopper, pins, warn } = run;
    // Many workers say the same thing.
    const notice = throttledNotices(run.notice);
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
        this.requireCurrent(attempt);
        return folder.store.reply(key);
      },
      admit: ({ role, server }) => {
        try {
          pins.admit(role, server);
        } catch (error) {
          stopper.stop(error);
          throw error;
        }
      },
      hold: (params, session) => holds.take(session, params, () => this.requireCurrent(params.attempt)),
      release: ({ hold }, session) => holds.release(session, hold),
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

  private requireCurrent(attempt: string): void {
    if (!this.units.isCurrent(attempt)) throw new Error("The attempt is over.");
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
}
