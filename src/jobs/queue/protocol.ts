import type { Server } from "../../models/server.js";
import type { ErrorCode } from "../../support/error-codes.js";
import type { Fault } from "../../support/errors.js";
import type { StageUsage } from "../cost/usage.js";
import type { ModelSettings } from "../model-options.js";
import type { ByRole, Role } from "../run.js";
import type { CachedReply } from "../state/store.js";

// With `--queue`, the job's own process is the coordinator. BullMQ distributes its units (one per input row) to workers.
// The reply cache, rate limits and budget stay in the coordinator, and workers reach them by RPC over Redis. So Redis holds
// nothing that cannot be recreated, except paid replies that the coordinator has not stored yet.

export const PREFIX = "recapkit";

/** The key in the store's `meta` table that names the Redis which may hold replies from the folder's last run. */
export const LAST_QUEUE_KEY = "queue";

export const KEYS = {
  /** The set of run ids. A run id also names its BullMQ queue. */
  runs: `${PREFIX}:runs`,
  /** A `RunSpec`, which expires soon after its coordinator dies. */
  run: (run: string): string => `${PREFIX}:run:${run}`,
  /** A stream of `Envelope`s. It is per folder, so that the next run gets the replies that a killed one missed. */
  inbox: (folder: string): string => `${PREFIX}:inbox:${folder}`,
  /** A channel with no messages. Its subscribers are the workers that may still have calls in flight. */
  presence: (folder: string): string => `${PREFIX}:presence:${folder}`,
  /** A channel of `RpcResponse`s for one session, which is one worker's part in one run. */
  responses: (session: string): string => `${PREFIX}:answers:${session}`,
};

const SHARED_SETTINGS = `model baseUrl judgeUrl workers retries timeout price
  contextTokens maxOutputTokens temperature extraBody defaultFields chatSettings`.split(/\s+/);

type SharedSettings = Omit<ModelSettings, "apiKey" | "queue"> & { chatSettings?: object };

/** Picks the settings that workers need. It uses an allowlist, so that no API key can reach Redis. */
export function pickSharedSettings(settings: ModelSettings): SharedSettings {
  const all = { ...settings, baseUrl: settings.baseUrl ?? (process.env.OPENAI_BASE_URL?.trim() || undefined) };
  return Object.fromEntries(Object.entries(all).filter(([name]) => SHARED_SETTINGS.includes(name))) as SharedSettings;
}

/**
 * Describes a run to workers. `build`, `job`, `out`, `folder` and the `refuse` request keep their format across versions.
 */
export interface RunSpec {
  build: string;
  job: string;
  /** The output folder's path. `folder` is its id in Redis keys. */
  out: string;
  folder: string;
  config: unknown;
  concurrency: number | undefined;
  servers: ByRole<SharedSettings>;
  price: string[];
  cacheVersions: ByRole<Record<string, number>>;
  scratch: string;
  /** A worker that sends no heartbeat for this long is considered dead. */
  timeoutMs: number;
}

export function heartbeatMs({ timeoutMs }: Pick<RunSpec, "timeoutMs">): number {
  return Math.min(1000, timeoutMs / 5);
}

/** An attempt is one worker's try at one unit. With no outcome, the unit goes back to the queue. */
export type AttemptOutcome = { result: unknown } | { fault: Fault } | undefined;

/** A lease is the exclusive right to fetch the reply for a cache key, or a budget reservation for one call. */
export type LeaseTarget = { key: string } | { worstCase: StageUsage };

/** What a worker can ask of the coordinator. Any request may arrive twice. */
interface RpcMethods {
  /** The worker cannot join, because it runs a different build. */
  refuse(request: { name: string; build: string }): void;
  heartbeat(request: { name: string; capacity: number }): { isStopping: boolean };
  leave(request: { name: string; error?: { code: ErrorCode; message: string } }): void;
  notice(request: { topic?: string; message: string }): void;

  /** Starts an attempt. If a `maxConcurrent` comes back, ask again with it once no more units than that would be running. */
  begin(request: { unit: string; attempt: string; maxConcurrent?: number }): "go" | "drop" | { maxConcurrent?: number };
  end(request: { unit: string; attempt: string; outcome: AttemptOutcome }): void;

  getReply(request: { attempt: string; key: string }): CachedReply | undefined;
  /** Stores a model reply and its cost. Its format must not change: a later version may find these requests in Redis. */
  record(request: { usage: StageUsage | undefined; reply: CachedReply | undefined; call: string | undefined }): void;
  checkServer(request: { role: Role; server: Server }): void;
  /** Waits for a lease. For a budget reservation, it returns the id of the open call. */
  acquireLease(request: { attempt: string; lease: number; target: LeaseTarget }): string | undefined;
  releaseLease(request: { lease: number }): void;

  waitForRateLimit(request: { role: Role; model: string; tokens: number }): void;
  throttle(request: { role: Role; model: string; pauseMs?: number; extraTokens?: number }): void;
}

export type Method = keyof RpcMethods;
export type Params<Name extends Method> = Parameters<RpcMethods[Name]>[0];
export type Returned<Name extends Method> = ReturnType<RpcMethods[Name]>;

export interface RpcRequest {
  id: number;
  method: Method;
  params: unknown;
}

export interface Envelope {
  run: string;
  session: string;
  requests: RpcRequest[];
}

/** A request is denied if the run is stopping, or if its unit has gone to another worker. */
export type RpcResponse = { id: number; value?: unknown; isDenied?: boolean };
