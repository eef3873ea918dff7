import type { KeyRole } from "../../models/keys.js";
import type { Task } from "../queue/task.js";

/** The worker's own settings. They never pass through the queue. */
export interface WorkerSettings {
  apiKey?: string;
  baseUrl?: string;
  judgeUrl?: string;
  embedderUrl?: string;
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
  /** Maps the job's units with this task, and resolves when the job ends. */
  use<Unit, Config, Result>(task: Task<Unit, Config, Result>): Promise<void>;
}

/** How a worker runs one kind of job. A queue can make a worker run no other code. */
export interface WorkerTask<Config> {
  /** Whose key the job's `models` get; the model's by default. */
  keyRole?: KeyRole;
  /** Checks and opens what the job needs on this machine, calls `use`, and closes it again. */
  run(config: Config, context: WorkerContext): Promise<void>;
}
