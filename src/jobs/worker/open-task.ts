import { RecapkitError } from "../../support/errors.js";
import type { JobDefinition } from "../definition.js";
import type { RunSpec } from "../queue/protocol.js";
import { resolveWorkerServers } from "./worker-servers.js";
import type { WorkerContext, WorkerSettings } from "./worker-task.js";

/** Sets up a task, which is a queued job's code and resources on this worker, and keeps it open while `use` runs. */
export type WithTask = (spec: RunSpec, use: WorkerContext["use"]) => Promise<void>;

/** Looks up each run's job by name, and gives its task this worker's servers and keys. */
export function createTaskOpener(jobs: readonly JobDefinition[], worker: WorkerSettings): WithTask {
  return async (spec, use) => {
    const load = jobs.find(({ name }) => name === spec.job)?.workerTask;
    if (!load) throw new RecapkitError("bad_request", `There is no job "${spec.job}".`);
    const { workerTask } = await load();
    const { scratch, concurrency } = spec;
    const servers = resolveWorkerServers(spec, worker, workerTask.keyRole ?? "model");
    const defaults = { servers, threads: worker.threads, scratch, concurrency };
    return workerTask.run(spec.config as never, { defaults, worker, use });
  };
}
