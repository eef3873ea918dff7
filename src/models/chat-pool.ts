import { RecapkitError, RowError } from "../support/errors.js";
import { CallError, type Chat } from "./chat.js";

/** After this many failures in a row a server is skipped for a while, so that calls do not queue behind a dead one. */
const FAILURES_BEFORE_COOLDOWN = 8;
const COOLDOWN_MS = 1000;

interface Replica {
  chat: Chat;
  inFlight: number;
  failures: number;
  cooldownUntil: number;
  lastError?: Error;
}

/**
 * Balances calls across replicas of one model. A call goes to the least busy server, and fails over to the next if the
 * server is to blame. This is for long-lived processes, so an error that would stop a job fails only the one call.
 */
export function chatPool(chats: readonly Chat[]): Chat {
  const servers = chats.map((chat): Replica => ({ chat, inFlight: 0, failures: 0, cooldownUntil: 0 }));
  const load = ({ inFlight, failures }: Replica): number => inFlight + Math.min(failures, FAILURES_BEFORE_COOLDOWN);
  return async (request, signal) => {
    const available = servers
      .filter(({ cooldownUntil }) => cooldownUntil <= Date.now())
      .sort((a, b) => load(a) - load(b));
    for (const server of available) {
      server.inFlight++;
      try {
        const reply = await server.chat(request, signal);
        if (reply.ending === "timed_out")
          recordFailure(server, new CallError("server_error", "no reply came in time. See --timeout."));
        else server.failures = 0;
        return reply;
      } catch (error) {
        recordFailure(server, toServerError(error));
        // An attempt that may have been billed goes back to the caller, which counts its cost.
        if (error instanceof CallError && error.charge) throw error;
      } finally {
        server.inFlight--;
      }
    }
    throw (available[0] ?? servers[0]).lastError;
  };
}

function recordFailure(server: Replica, error: Error): void {
  server.lastError = error;
  const isRateLimit = error instanceof CallError && error.kind === "rate_limited";
  if (++server.failures >= FAILURES_BEFORE_COOLDOWN && !isRateLimit) server.cooldownUntil = Date.now() + COOLDOWN_MS;
}

/** Returns the error to record against a server. It rethrows one caused by the request, which any server would give. */
function toServerError(error: unknown): Error {
  if (error instanceof RecapkitError) return new RowError(error.code, error.message);
  if (error instanceof CallError && error.kind === "unreachable") return new CallError("server_error", error.message);
  if (error instanceof CallError && (error.kind === "server_error" || error.kind === "rate_limited")) return error;
  throw error;
}
