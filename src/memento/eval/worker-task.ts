import type { WorkerTask } from "../../jobs/worker/worker-task.js";
import { RecapkitError } from "../../support/errors.js";
import { SAMPLE_MAP, type SampleConfig } from "./map-sample.js";
import type { MementoEvalSettings } from "./options.js";

export const workerTask: WorkerTask<SampleConfig> = {
  async run(config, { defaults, worker: { onNotice, signal }, use }) {
    const task = { ...defaults, config, map: SAMPLE_MAP };
    const { subject: testedModel } = defaults.servers;
    // Only a local model has `chatSettings`, with which this worker loads its own copy.
    if (!testedModel || !("chatSettings" in testedModel)) return use(task);
    const { openLocalModel } = await import("./local-model.js");
    const settings = testedModel.chatSettings as MementoEvalSettings;
    // A job never chooses the program that a worker runs.
    const own = { python: undefined, vllmArgs: undefined, onNotice, signal };
    const local = await openLocalModel({ ...settings, ...own, workers: testedModel.workers });
    const jobIdentity = config.generationConfig?.local;
    if (local.identity !== jobIdentity) {
      const message = `This worker's copy of ${testedModel.model} is not the one that the job was given.`;
      throw new RecapkitError("no_shared_storage", message);
    }
    await use({ ...task, servers: { subject: { ...testedModel, chat: local.chat } } }).finally(local.close);
  },
};
