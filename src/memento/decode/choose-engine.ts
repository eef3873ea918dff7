import { existsSync } from "node:fs";
import { basename, dirname, join, parse, resolve } from "node:path";
import { statePath } from "../../jobs/state/state-folder.js";
import { GGUF_FILE, hasTrainedModel, MODEL_FOLDER, resolveGgufPath, WORK_FOLDER } from "../../models/trained-files.js";
import { RecapkitError } from "../../support/errors.js";
import { flagOf } from "../../support/options/declare.js";
import type { EngineName } from "./options.js";

/** An engine, and the model in the form that it takes: a GGUF file, or else a Hugging Face folder or hub name. */
export interface EngineChoice {
  engine: EngineName;
  model: string;
}

/** The options that have a meaning for only one engine. */
const ONLY_FOR: Record<EngineName, string[]> = {
  "llama.cpp": ["gpuLayers", "kvCacheDtype", "swapSpace"],
  vllm: ["python", "dtype", "tensorParallelSize", "vllmArgs"],
};

const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/;

/** Resolves `--engine` and `--model`, and refuses the options of the other engine. */
export function chooseEngine(settings: { engine?: EngineName; model: string }): EngineChoice {
  const { model: given } = settings;
  const unfinished = findUnfinishedTraining(given);
  if (unfinished) {
    const remedy = `To resume it, run the same recapkit memento train command again. recapkit status ${unfinished} shows how far it is.`;
    throw new RecapkitError("bad_model", `${unfinished} is a training that has not finished. ${remedy}`);
  }
  const engine = settings.engine ?? (isHuggingFaceFolder(given) ? "vllm" : "llama.cpp");
  const other = engine === "vllm" ? "llama.cpp" : "vllm";
  const unused = ONLY_FOR[other].find((name) => (settings as Record<string, unknown>)[name] !== undefined);
  if (unused)
    throw new RecapkitError(
      "bad_option",
      `${flagOf(unused)} is for --engine ${other}, and ${given} would run on ${engine}. Leave it out, or change the engine.`,
    );
  return { engine, model: engine === "vllm" ? resolveForVllm(given) : resolveGgufPath(given) };
}

export function isHuggingFaceFolder(path: string): boolean {
  return existsSync(join(path, "config.json")) && resolveGgufPath(path) === path;
}

/** The output folder of a training with no model yet, if `path` is that folder or the place of its model. */
export function findUnfinishedTraining(path: string): string | undefined {
  const out = [GGUF_FILE, MODEL_FOLDER].includes(basename(path)) && !existsSync(path) ? dirname(path) : path;
  const hasModel = hasTrainedModel(out) || existsSync(join(out, GGUF_FILE));
  return !hasModel && existsSync(statePath(out, WORK_FOLDER)) ? out : undefined;
}

/** Every training gives its model the same name, and clients cache replies by name, so it takes its folder's name. */
export function modelName({ engine, model }: EngineChoice): string {
  if (engine === "vllm" && !existsSync(model)) return model;
  const path = resolve(model);
  const trainingName = [GGUF_FILE, MODEL_FOLDER].includes(basename(path)) && basename(dirname(path));
  return trainingName || (engine === "vllm" ? basename(path) : parse(path).name);
}

function resolveForVllm(given: string): string {
  const refusal = (cause: string): RecapkitError => new RecapkitError("bad_model", `--model ${given} ${cause}`);
  const accepted = "a Hugging Face folder, the --out of a training, or a name such as Qwen/Qwen3-8B";
  if (/\.gguf$/i.test(given)) throw refusal(`is a GGUF file, which runs on llama.cpp. For vLLM, name ${accepted}.`);
  if (hasTrainedModel(given)) return join(given, MODEL_FOLDER);
  if (existsSync(join(given, "config.json"))) return given;
  if (existsSync(join(given, "adapter_config.json"))) throw refusal("is a LoRA adapter. Merge it into its base first.");
  if (existsSync(given)) throw refusal(`has no config.json. Name ${accepted}.`);
  const name = given.replace(/^(?:hf:|https:\/\/huggingface\.co\/)/, "");
  if (!HUB_NAME.test(name)) throw refusal(`was not found. Name ${accepted}.`);
  return name;
}
