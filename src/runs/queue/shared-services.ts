import { untilAborted } from "../../support/abort.js";
import type { Budget } from "../budget.js";
import { Limiter, type Rates } from "../limiter.js";
import type { Role } from "../run.js";
import type { ReplyCache } from "../store.js";
import type { Link } from "./link.js";
import type { Params } from "./protocol.js";

/** The coordinator's reply cache and budget, for one attempt. */
export function sharedServices(link: Link, attempt: string): { cache: ReplyCache; budget: Pick<Budget, "holding"> } {
  const holding = async <Result>(what: Params<"hold">["what"], work: () => Promise<Result>): Promise<Result> => {
    const hold = link.newId();
    await link.ask("hold", { attempt, hold, what });
    try {
      return await work();
    } finally {
      link.tell("release", { hold });
    }
  };
  return {
    cache: {
      reply: (key) => link.ask("reply", { attempt, key }),
      record: (usage, reply) => link.ask("record", { usage, reply }),
      exclusively: (key, work) => holding({ key }, work),
    },
    budget: { holding: (_, cost, work) => holding({ cost }, work) },
  };
}

/** Keeps this worker's requests in flight within bounds, and takes its turns and pauses with all the others. */
export class SharedLimiter extends Limiter {
  constructor(
    { workers }: Rates,
    private readonly stop: AbortSignal,
    private readonly link: Link,
    private readonly lane: { role: Role; model: string },
  ) {
    super({ workers }, stop);
  }

  override async acquire(tokens: number): Promise<number> {
    await super.acquire(tokens);
    try {
      await untilAborted(this.link.ask("turn", { ...this.lane, tokens }), this.stop);
    } catch (error) {
      this.release();
      throw error;
    }
    return performance.now();
  }

  override succeeded(extraTokens: number): void {
    super.succeeded(extraTokens);
    if (extraTokens > 0) this.link.tell("slow", { ...this.lane, extraTokens });
  }

  override pause(pauseMs: number): void {
    super.pause(pauseMs);
    if (pauseMs > 0) this.link.tell("slow", { ...this.lane, pauseMs });
  }
}
