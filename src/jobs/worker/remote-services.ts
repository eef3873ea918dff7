import type { Server } from "../../models/server.js";
import { untilAborted } from "../../support/abort.js";
import { Limiter, type Rates } from "../calls/rate-limiter.js";
import type { CallBudget, OpenCall } from "../cost/budget.js";
import type { Params } from "../queue/protocol.js";
import type { Role } from "../run.js";
import type { ReplyCache } from "../state/store.js";
import type { Link } from "./rpc-client.js";

/** The coordinator's reply cache and budget, for one attempt. */
export function sharedServices(link: Link, attempt: string): { cache: ReplyCache; budget: CallBudget } {
  const take = async (what: Params<"hold">["what"]): Promise<OpenCall> => {
    const hold = link.newId();
    const id = await link.ask("hold", { attempt, hold, what });
    return { id: id ?? "", close: () => link.tell("release", { hold }) };
  };
  return {
    cache: {
      reply: (key) => link.ask("reply", { attempt, key }),
      record: (usage, reply, names) => link.ask("record", { usage, reply, call: names?.call }),
      async exclusively(key, work) {
        const { close } = await take({ key });
        return work().finally(close);
      },
    },
    budget: { open: (worst) => take({ worst }) },
  };
}

/** Asks the coordinator once about each server. */
export function sharedAdmission(link: Link, role: Role): (server: Server) => Promise<void> {
  const asked = new Map<string, Promise<void>>();
  return (server) => {
    const name = JSON.stringify(server);
    const answer = asked.get(name) ?? link.ask("admit", { role, server });
    asked.set(name, answer);
    return answer;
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
