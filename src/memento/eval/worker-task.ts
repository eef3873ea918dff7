import type { WorkerTask } from "../../jobs/worker/worker-task.js";
import { RecapkitError } from "../../support/errors.js";
import { mapSample, SAMPLE_MODULE, type SampleConfig } from "./map-sample.js";
import type { MementoEvalSettings } from "./options.js";

export const workerTask: WorkerTask<SampleConfig> = {
  async run(config, { defaults, worker: { onNotice, signal }, use }) {
    const task = { ...defaults, config, map: { module: SAMPLE_MODULE, run: mapSample } };
    const { subject } = defaults.servers;
    if (!subject || !("chatSettings" in subject)) return use(task);
    // The model under test is a GGUF file, so this worker loads its own copy.
    const { openLocalModel } = await import("./local-model.js");
    const settings = subject.chatSettings as MementoEvalSettings;
    const local = await openLocalModel({ ...settings, workers: subject.workers, onNotice, signal });
    if (local.identity !== config.generationConfig?.local)
      throw new RecapkitError("no_shared_storage", `Its ${subject.model} is not the file that the job was given.`);
    await use({ ...task, servers: { subject: { ...subject, chat: local.chat } } }).finally(local.close);
  },
};
