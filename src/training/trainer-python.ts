import { canInstallVllm, findPython } from "./environment.js";
import type { TrainSettings } from "./options.js";
import type { Recipe } from "./recipe.js";

/** The Python to train with. For RL, one that has to be installed gets vLLM too, where vLLM can run. */
export async function findTrainerPython({ stages }: Recipe, settings: TrainSettings): Promise<string> {
  const wantsVllm = stages.some(({ rollouts }) => rollouts !== undefined) && settings.engine !== "transformers";
  return findPython(settings, wantsVllm && (await canInstallVllm()) ? "train-vllm" : "train");
}
