import type { Command } from "./command/command.js";
import type { WorkerTask } from "./worker/worker-task.js";

/**
 * All that the CLI, a worker and the viewer need to know of a job. Each job's folder has one, in `definition.ts`, and
 * `registry.ts` lists them. The code is imported on demand, so that a command does not wait for the others to load.
 */
export interface JobDefinition {
  /** Its words on the command line. Output folders and queued units carry it too, so it never changes. */
  name: string;
  /** One line, for the list of commands. */
  summary: string;
  command(): Promise<{ command: Command }>;
  /** For a job that takes `--queue`. */
  workerTask?(): Promise<{ workerTask: WorkerTask<never> }>;
  /** The name of the screens that show its output, from `viewer/kinds`. With none, the viewer shows a plain table. */
  viewerKind?: string;
}
