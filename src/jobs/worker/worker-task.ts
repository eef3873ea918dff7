import type { Chat } from "../../models/chat.js";
import type { KeyRole, KeySettings } from "../../models/keys.js";
import type { ModelSettings } from "../model-options.js";
import type { ByRole } from "../run.js";
import type { MapStep } from "../scheduling/local-mapper.js";

/** A job as a worker sees it: settings from the coordinator (its main process), with the worker's code, keys and files. */
export interface Task<Unit, Config, Result> extends MapStep<Unit, Config, Result> {
  servers: ByRole<ModelSettings & { chat?: Chat }>;
  threads: number;
  /** A folder for temporary files. */
  scratch: string;
  /** Files and folders that the worker must see at the same paths as the coordinator. */
  sharedPaths?(unit: Unit): string[];
}

/** The worker's own settings. They never pass through the queue. */
export interface WorkerSettings extends KeySettings {
  /** The most model requests in flight. */
  workers?: number;
  threads: number;
  cookies?: string;
  cookiesFromBrowser?: string;
  proxy?: string;
  signal?: AbortSignal;
  onNotice?: (message: string) => void;
}

export interface WorkerContext {
  /** The parts of a task that are the same for every job. */
  defaults: Pick<Task<never, never, never>, "servers" | "threads" | "scratch" | "concurrency">;
  worker: WorkerSettings;
  /** Processes the job's queued units of work with this task, and resolves when the job ends. */
  use<Unit, Config, Result>(task: Task<Unit, Config, Result>): Promise<void>;
}

/** Defines how a worker runs one kind of job. A worker runs only these, never code that comes from the queue. */
export interface WorkerTask<Config> {
  /** Which API key is used for the job's `models`. The default is `model`. */
  keyRole?: KeyRole;
  /** Checks and opens what the job needs on this machine, calls `use`, and closes it again. */
  run(config: Config, context: WorkerContext): Promise<void>;
}
