import { throttledNotices } from "../../support/notices.js";
import { RateLimiter } from "../calls/rate-limiter.js";
import type { Method, Params, Returned, RpcRequest } from "../queue/protocol.js";
import { type Role, type RunContext, settingsByRole } from "../run.js";
import type { Leases } from "./leases.js";
import type { PendingUnits } from "./pending-units.js";
import type { WorkerRegistry } from "./worker-registry.js";

/** `RpcServer` itself handles `record`, which stores a paid reply, since it must also accept that from earlier runs. */
type Handlers = { [Name in Exclude<Method, "record">]: Handler<Name> };
type Handler<Name extends Method> = (params: Params<Name>, worker: string) => Returned<Name> | Promise<Returned<Name>>;

/** Serves workers from the run's store, rate limits and budget. Throwing denies a request. `build` is our code version. */
export function createRequestHandler(
  { job, settings, folder, control, provenance, warn, notice: onNotice }: RunContext,
  units: PendingUnits,
  workers: WorkerRegistry,
  leases: Leases,
  build: string,
): (request: RpcRequest, worker: string) => Promise<unknown> {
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
    heartbeat: (params, worker) => {
      workers.onHeartbeat(worker, params);
      return { isStopping: control.isStopping };
    },
    leave: (params, worker) => workers.onLeave(worker, params),
    notice: ({ topic, message }) => (topic ? warn(topic, message) : notice(message, message)),
    begin: (params, worker) => units.begin(params, worker),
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
    acquireLease: (params, worker) => leases.acquire(worker, params, () => units.requireCurrent(params.attempt)),
    releaseLease: ({ lease }, worker) => leases.release(worker, lease),
    waitForRateLimit: async ({ role, model, tokens }) => {
      await getLimiter(role, model).acquire(tokens);
      getLimiter(role, model).release();
    },
    throttle: ({ role, model, pauseMs = 0, extraTokens = 0 }) => {
      getLimiter(role, model).pause(pauseMs);
      getLimiter(role, model).succeeded(extraTokens);
    },
  };
  return async ({ method, params }, worker) => handlers[method as keyof Handlers](params as never, worker);
}
