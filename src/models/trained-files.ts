import { existsSync } from "node:fs";
import { join } from "node:path";

/** The names, in a training run's output folder, of the Hugging Face model and of its copy for llama.cpp. */
export const MODEL_FOLDER = "model";
export const GGUF_FILE = "model.gguf";
/** The hidden folder, in the run state, for checkpoints, logs and the files that are passed to Python. */
export const WORK_FOLDER = "train-v1";

export function hasTrainedModel(folder: string): boolean {
  return existsSync(join(folder, MODEL_FOLDER, "config.json"));
}

/** Maps a training run's output folder to its GGUF file. Any other name is returned unchanged. */
export function resolveGgufPath(name: string): string {
  const gguf = join(name, GGUF_FILE);
  return existsSync(gguf) || hasTrainedModel(name) ? gguf : name;
}
