import { existsSync } from "node:fs";
import { join } from "node:path";

/** Within the output of a training: the Hugging Face folder, and the same model for llama.cpp. */
export const MODEL_FOLDER = "model";
export const GGUF_FILE = "model.gguf";

export function hasTrainedModel(folder: string): boolean {
  return existsSync(join(folder, MODEL_FOLDER, "config.json"));
}

/** Lets a training's output stand for its GGUF. Any other name stays as it is. */
export function ggufOf(name: string): string {
  const gguf = join(name, GGUF_FILE);
  return existsSync(gguf) || hasTrainedModel(name) ? gguf : name;
}
