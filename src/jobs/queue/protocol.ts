import type { Server } from "../../models/server.js";
import type { ErrorCode } from "../../support/error-codes.js";
import type { Fault } from "../../support/errors.js";
import type { StageUsage } from "../cost/usage.js";
import type { ModelSettings } from "../model-options.js";
import type { ByRole, Role } from "../run.js";
import type { KeptReply } from "../state/store.js";

// BullMQ hands out the units. All that workers share (replies, rate limits, the cost limit) stays with the coordinator,
// and they ask it through Redis. So Redis holds nothing that cannot be made again, except replies on their way.

export const PREFIX = "recapkit";

/** The key in a folder's `meta` that says which Redis may hold replies of its last run. */
export const QUEUE_NOTE = "queue";

export const KEYS = {
  /** The ids of runs, which also name their BullMQ queues. */
  runs: `${PREFIX}:runs`,
  /** A `RunSpec`, which expires soon after its coordinator dies. */
  run: (run: string): string => `${PREFIX}:run:${run}`,
  /** A stream of `Envelope`s. It belongs to the folder, so that the next run gets the replies that a killed one missed. */
  inbox: (folder: string): string => `${PREFIX}:inbox:${folder}`,
  /** A channel that is never published to. Its subscribers are the workers that may still have calls in flight. */
  presence: (folder: string): string => `${PREFIX}:presence:${folder}`,
  /** A channel of `Answer`s. */
  answers: (session: string): string => `${PREFIX}:answers:${session}`,
};

const SHARED_SETTINGS = [
  ...["model", "baseUrl", "judgeUrl", "workers", "retries", "timeout", "price"],
  ...["contextTokens", "maxOutputTokens", "temperature", "extraBody", "defaultFields", "chatSettings"],
];

export type SharedSettings = Omit<ModelSettings, "apiKey" | "queue"> & { chatSettings?: object };

/** By a list of names, so that no key can enter Redis. */
export function sharedSettings(settings: ModelSettings): SharedSettings {
  const all = { ...settings, baseUrl: settings.baseUrl ?? (process.env.OPENAI_BASE_URL?.trim() || undefined) };
  return Object.fromEntries(Object.entries(all).filter(([name]) => SHARED_SETTINGS.includes(name))) as SharedSettings;
}

/** `build`, `job`, `out`, `folder` and the request `refuse` keep their meaning in every version. */
export interface RunSpec {
  build: string;
  job: string;
  out: string;
  folder: string;
  config: unknown;
  concurrency: number | undefined;
  servers: ByRole<SharedSettings>;
  price: string[];
  redraws: ByRole<Record<string, number>>;
  scratch: string;
  /** A worker that is silent for so long is taken for dead. */
  timeoutMs: number;
}

export function beatMs({ timeoutMs }: Pick<RunSpec, "timeoutMs">): number {
  return Math.min(1000, timeoutMs / 5);
}

/** An attempt is one worker's try at one unit. With no outcome, the unit is handed back. */
export type AttemptOutcome = { result: unknown } | { fault: Fault } | undefined;

/** What a worker may ask. Any request can arrive twice. */
export interface Requests {
  refuse(request: { name: string; build: string }): void;
  alive(request: { name: string; capacity: number }): { isStopping: boolean };
  leave(request: { name: string; error?: { code: ErrorCode; message: string } }): void;
  notice(request: { topic?: string; message: string }): void;

  /** A unit that workers have died with gets a `crowd`: ask again when no more units than that would be running. */
  begin(request: { unit: string; attempt: string; crowd?: number }): "go" | "drop" | { crowd?: number };
  end(request: { unit: string; attempt: string; outcome: AttemptOutcome }): void;

  reply(request: { attempt: string; key: string }): KeptReply | undefined;
  record(request: { usage: StageUsage | undefined; reply: KeptReply | undefined; call: string | undefined }): void;
  admit(request: { role: Role; server: Server }): void;
  /** Waits for the sole right to ask a question, or for the money for a call, and keeps it until `release`. Gives the call's id. */
  hold(request: { attempt: string; hold: number; what: { key: string } | { worst: StageUsage } }): string | undefined;
  release(request: { hold: number }): void;

  turn(request: { role: Role; model: string; tokens: number }): void;
  slow(request: { role: Role; model: string; pauseMs?: number; extraTokens?: number }): void;
}

export type Method = keyof Requests;
export type Params<Name extends Method> = Parameters<Requests[Name]>[0];

export interface Request {
  id: number;
  method: Method;
  params: unknown;
}

export interface Envelope {
  run: string;
  session: string;
  requests: Request[];
}

/** A request is denied when the run is stopping, or its unit has gone to another worker. */
export type Answer = { id: number; value?: unknown; isDenied?: boolean };
