import { existsSync } from "node:fs";
import { basename, dirname, join, parse, resolve } from "node:path";
import { statePath } from "../../jobs/state/state-folder.js";
import { GGUF_FILE, hasTrainedModel, MODEL_FOLDER, resolveGgufPath, WORK_FOLDER } from "../../models/trained-files.js";
import { RecapkitError } from "../../support/errors.js";
import { flagOf } from "../../support/options/declare.js";
import { toEvictionSettings } from "../microsoft/masking-config.js";
import type { DecodeSettings, EngineName } from "./options.js";
import { requireVllmSupports } from "./vllm/limits.js";

/** An engine, and the model in the form that it takes: a GGUF file, or else a Hugging Face folder or hub name. */
export interface EngineChoice {
  engine: EngineName;
  model: string;
}

type ChoiceSettings = Pick<DecodeSettings, "model"> &
  Partial<Pick<DecodeSettings, "engine" | "restartMode" | "temperature" | "blockMaskingConfig">>;

/** The options that have a meaning for only one engine. */
const ONLY_FOR: Record<EngineName, string[]> = {
  "llama.cpp": ["gpuLayers", "kvCacheDtype", "swapSpace"],
  vllm: ["python", "dtype", "tensorParallelSize", "vllmArgs"],
};

const HUB_PREFIX = /^(?:hf:|https:\/\/huggingface\.co\/)/;
const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/;

/** Resolves `--engine` and `--model`, and refuses the options that the engine does not take, before anything slow. */
export function chooseEngine(settings: ChoiceSettings): EngineChoice {
  const { model: given } = settings;
  const unfinished = findUnfinishedTraining(given);
  if (unfinished) {
    const remedy = `To resume it, run the same recapkit memento train command again. recapkit status ${unfinished} shows how far it is.`;
    throw new RecapkitError("bad_model", `${unfinished} is a training that has not finished. ${remedy}`);
  }
  const optionFor = (name: EngineName): string | undefined =>
    ONLY_FOR[name].find((option) => (settings as Record<string, unknown>)[option] !== undefined);
  // A missing GGUF alone does not choose vLLM, whose first use installs gigabytes.
  const lacksGguf = hasTrainedModel(given) && !existsSync(join(given, GGUF_FILE));
  const engine =
    settings.engine ?? (isHuggingFaceFolder(given) || (lacksGguf && optionFor("vllm")) ? "vllm" : "llama.cpp");
  const other = engine === "vllm" ? "llama.cpp" : "vllm";
  const unused = optionFor(other);
  if (unused)
    throw new RecapkitError(
      "bad_option",
      `${flagOf(unused)} is for --engine ${other}, and ${given} would run on ${engine}. Leave it out, or change the engine.`,
    );
  if (engine === "llama.cpp") return { engine, model: resolveGgufPath(given) };
  const restartMode = settings.restartMode ?? toEvictionSettings(settings.blockMaskingConfig).restartMode;
  requireVllmSupports({ restartMode, temperature: settings.temperature });
  return { engine, model: resolveForVllm(given) };
}

/** A chosen model as vLLM takes it. A choice keeps `hf:` where the name would otherwise be read as a path. */
export function vllmName(model: string): string {
  return model.replace(HUB_PREFIX, "");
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
  if (engine === "vllm" && !existsSync(model)) return vllmName(model);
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
  const name = vllmName(given);
  if (!HUB_NAME.test(name)) throw refusal(`was not found. Name ${accepted}.`);
  if (!existsSync(dirname(name))) return name;
  if (name !== given) return `hf:${name}`;
  throw refusal(`was not found: there is no such folder in ${dirname(name)}. If it is a hub name, write hf:${name}.`);
}
