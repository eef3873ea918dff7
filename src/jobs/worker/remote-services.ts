import type { Server } from "../../models/server.js";
import { untilAborted } from "../../support/abort.js";
import { RateLimiter, type RateLimits } from "../calls/rate-limiter.js";
import type { CallBudget, OpenCall } from "../cost/budget.js";
import type { LeaseTarget } from "../queue/protocol.js";
import type { Role } from "../run.js";
import type { ReplyCache } from "../state/store.js";
import type { RpcClient } from "./rpc-client.js";

/** Gives a worker RPC access to the reply cache and budget of the coordinator, the process that started the job. */
export function remoteCacheAndBudget(rpc: RpcClient, attempt: string): { cache: ReplyCache; budget: CallBudget } {
  // A lease is a lock on a cache key, or a reservation of one call's worst-case cost. It is held until `close`.
  const acquireLease = async (target: LeaseTarget): Promise<OpenCall> => {
    const lease = rpc.newId();
    const id = await rpc.call("acquireLease", { attempt, lease, target });
    return { id: id ?? "", close: () => rpc.notify("releaseLease", { lease }) };
  };
  const cache: ReplyCache = {
    getReply: (key) => rpc.call("getReply", { attempt, key }),
    record: (usage, reply, ids) => rpc.call("record", { usage, reply, call: ids?.call }),
    async withLock(key, work) {
      const { close } = await acquireLease({ key });
      return work().finally(close);
    },
  };
  return { cache, budget: { open: (worstCase) => acquireLease({ worstCase }) } };
}

/** Asks the coordinator whether a server's replies may be used, once for each server. */
export function remoteServerCheck(rpc: RpcClient, role: Role): (server: Server) => Promise<void> {
  const checks = new Map<string, Promise<void>>();
  return (server) => {
    const key = JSON.stringify(server);
    const check = checks.get(key) ?? rpc.call("checkServer", { role, server });
    checks.set(key, check);
    return check;
  };
}

/** Limits this worker's requests in flight locally, and shares per-minute rates and pauses through the coordinator. */
export class RemoteRateLimiter extends RateLimiter {
  constructor(
    { workers }: RateLimits,
    private readonly stop: AbortSignal,
    private readonly rpc: RpcClient,
    private readonly target: { role: Role; model: string },
  ) {
    super({ workers }, stop);
  }

  override async acquire(tokens: number): Promise<number> {
    await super.acquire(tokens);
    try {
      await untilAborted(this.rpc.call("waitForRateLimit", { ...this.target, tokens }), this.stop);
    } catch (error) {
      this.release();
      throw error;
    }
    return performance.now();
  }

  override succeeded(extraTokens: number): void {
    super.succeeded(extraTokens);
    if (extraTokens > 0) this.rpc.notify("throttle", { ...this.target, extraTokens });
  }

  override pause(pauseMs: number): void {
    super.pause(pauseMs);
    if (pauseMs > 0) this.rpc.notify("throttle", { ...this.target, pauseMs });
  }
}
