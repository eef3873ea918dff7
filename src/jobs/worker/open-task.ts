import { RecapkitError } from "../../support/errors.js";
import type { JobDefinition } from "../definition.js";
import { ownServers } from "./own-servers.js";
import type { WithTask } from "./worker-session.js";
import type { WorkerSettings } from "./worker-task.js";

/** Finds the task of each job that the queue names, and gives it this worker's servers and keys. */
export function taskOpener(jobs: readonly JobDefinition[], worker: WorkerSettings): WithTask {
  return async (spec, use) => {
    const load = jobs.find(({ name }) => name === spec.job)?.workerTask;
    if (!load) throw new RecapkitError("bad_request", `There is no job "${spec.job}".`);
    const { workerTask } = await load();
    const { scratch, concurrency } = spec;
    const servers = ownServers(spec, worker, workerTask.keyRole ?? "model");
    const defaults = { servers, threads: worker.threads, scratch, concurrency };
    return workerTask.run(spec.config as never, { defaults, worker, use });
  };
}
