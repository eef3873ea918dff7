import { Tinypool } from "tinypool";
import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { RecapkitError } from "../../support/errors.js";
import { openRepository, readJsonFile } from "../repository.js";
import type { ClassifierTask } from "./classifier-thread.js";
import type { Classify } from "./classify.js";
import { debertaConfig } from "./deberta-config.js";

export interface LocalClassifier {
  classify: Classify;
  close(): Promise<void>;
}

/** Downloads an NLI model if needed, and loads it on a worker thread. An idle thread does not block exit. */
export async function loadLocalClassifier(
  name: string,
  threads: number,
  options: HubOptions,
): Promise<LocalClassifier> {
  const repository = await openRepository(name, options);
  if (!repository) throw new RecapkitError("bad_option", `--classifier ${name} was not found.`);
  const config = (await readJsonFile(await repository.path("config.json"), name)) as {
    id2label: Record<string, string>;
  };
  const label = (wanted: string): number =>
    Number(Object.keys(config.id2label).find((id) => config.id2label[id].toLowerCase() === wanted));
  const files = {
    weights: await repository.path("model.safetensors"),
    tokenizer: await repository.path("tokenizer.json"),
    config: debertaConfig.parse(config),
    labels: { entailment: label("entailment"), contradiction: label("contradiction") },
  };
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const pool = new Tinypool({
    filename: new URL("classifier-thread.js", import.meta.url).href,
    minThreads: 1,
    maxThreads: 1,
    execArgv: [],
  });
  const classify: Classify = (pairs) => pool.run({ files, threads, pairs } satisfies ClassifierTask);
  await classify([]);
  return { classify, close: () => pool.destroy() };
}
