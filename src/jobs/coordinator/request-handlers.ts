import { throttledNotices } from "../../support/notices.js";
import { RateLimiter } from "../calls/rate-limiter.js";
import type { Method, Params, Returned, RpcRequest } from "../queue/protocol.js";
import { type Role, type RunContext, settingsByRole } from "../run.js";
import type { Leases } from "./leases.js";
import type { PendingUnits } from "./pending-units.js";
import type { WorkerRegistry } from "./worker-registry.js";

/** `RpcServer` handles `record` itself, since it must also accept that from earlier runs. */
type Handlers = { [Name in Exclude<Method, "record">]: Handler<Name> };
type Handler<Name extends Method> = (params: Params<Name>, session: string) => Returned<Name> | Promise<Returned<Name>>;

/** Serves workers' requests from the run's own store, rate limits and budget. A handler that throws denies the request. */
export function createRequestHandler(
  { job, settings, folder, control, provenance, warn, notice: onNotice }: RunContext,
  units: PendingUnits,
  workers: WorkerRegistry,
  leases: Leases,
  build: string,
): (request: RpcRequest, session: string) => Promise<unknown> {
  // Many workers send the same notice.
  const notice = throttledNotices(onNotice);
  const limiters = new Map<string, RateLimiter>();
  /** Only the per-minute rates are shared. Each worker limits its own requests in flight. */
  const getLimiter = (role: Role, model: string): RateLimiter => {
    const { rpm, tpm } = settingsByRole(job, settings)[role] ?? settings;
    const key = `${role} ${model}`;
    const limiter =
      limiters.get(key) ?? new RateLimiter({ rpm, tpm, workers: Number.MAX_SAFE_INTEGER }, control.signals.stop);
    limiters.set(key, limiter);
    return limiter;
  };
  const handlers: Handlers = {
    refuse: ({ name, build: other }) => {
      const reason = `it runs recapkit ${other}, and this is ${build}`;
      notice(name, `Worker ${name} is refused: ${reason}. Install the same on both.`);
    },
    heartbeat: (params, session) => {
      workers.onHeartbeat(session, params);
      return { isStopping: control.isStopping };
    },
    leave: (params, session) => workers.onLeave(session, params),
    notice: ({ topic, message }) => (topic ? warn(topic, message) : notice(message, message)),
    begin: (params, session) => units.begin(params, session),
    end: (params) => units.end(params),
    getReply: ({ attempt, key }) => {
      units.requireCurrent(attempt);
      return folder.store.getReply(key);
    },
    checkServer: ({ role, server }) => {
      try {
        provenance.checkServer(role, server);
      } catch (error) {
        control.stop(error);
        throw error;
      }
    },
    acquireLease: (params, session) => leases.acquire(session, params, () => units.requireCurrent(params.attempt)),
    releaseLease: ({ lease }, session) => leases.release(session, lease),
    waitForRateLimit: async ({ role, model, tokens }) => {
      await getLimiter(role, model).acquire(tokens);
      getLimiter(role, model).release();
    },
    throttle: ({ role, model, pauseMs = 0, extraTokens = 0 }) => {
      getLimiter(role, model).pause(pauseMs);
      getLimiter(role, model).succeeded(extraTokens);
    },
  };
  return async ({ method, params }, session) => handlers[method as keyof Handlers](params as never, session);
}
