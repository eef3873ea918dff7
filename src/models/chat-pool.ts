import { RecapkitError, RowError } from "../support/errors.js";
import { CallError, type Chat } from "./chat.js";

/** A server that fails this often in a row is rested, so that a queue behind a dead one drains at once. */
const FAILURES_BEFORE_REST = 8;
const REST_MS = 1000;

/**
 * Spreads calls over copies of one model, for a process that outlives their faults: nothing here stops a job.
 * A call goes to the least busy server, and a failure counts as a call in hand.
 */
export function chatPool(chats: readonly Chat[]): Chat {
  const servers = chats.map((chat) => ({ chat, busy: 0, failures: 0, restsUntil: 0, lastFault: "" }));
  return async (request, signal) => {
    const awake = servers.filter(({ restsUntil }) => restsUntil <= Date.now());
    if (awake.length === 0) throw new CallError("server_error", servers[0].lastFault);
    const load = ({ busy, failures }: (typeof servers)[number]): number =>
      busy + Math.min(failures, FAILURES_BEFORE_REST);
    const server = awake.reduce((least, other) => (load(other) < load(least) ? other : least));
    const failed = (reason: string): void => {
      server.lastFault = reason;
      if (++server.failures >= FAILURES_BEFORE_REST) server.restsUntil = Date.now() + REST_MS;
    };
    server.busy++;
    try {
      const reply = await server.chat(request, signal);
      if (reply.ending === "timed_out") failed("no reply came in time. See --timeout.");
      else server.failures = 0;
      return reply;
    } catch (error) {
      if (error instanceof RecapkitError) throw new RowError(error.code, error.message);
      if (!(error instanceof CallError) || !["unreachable", "server_error"].includes(error.kind)) throw error;
      failed(error.message);
      throw new CallError("server_error", error.message, error.retryAfterMs);
    } finally {
      server.busy--;
    }
  };
}
