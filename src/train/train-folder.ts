import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { OutputFolder } from "../runs/output-folder.js";
import { adoptSettings, type RunIdentity } from "../runs/settings.js";
import { STATE_FOLDER } from "../runs/state-folder.js";
import { RecapkitError } from "../support/errors.js";
import { MODEL_FOLDER } from "./base-model.js";

export const METRICS_FILE = "metrics.jsonl";
export const GGUF_FILE = "model.gguf";
export const LOGS_FOLDER = "logs";

/** Made by the trainer itself, and renamed into place when whole. */
const MODELS = [MODEL_FOLDER, "stage-1", "stage-sft", GGUF_FILE];

export function workFolderOf(out: string): string {
  return resolve(out, STATE_FOLDER, "train-v1");
}

/** The last stage makes the model, and each earlier one is kept beside it. */
export function modelFolderOf(stage: string, stages: readonly { name: string }[]): string {
  return stage === stages.at(-1)?.name ? MODEL_FOLDER : `stage-${stage}`;
}

export function openTrainFolder(out: string, base: string, inputs: string[]): OutputFolder {
  const [ours, isOurs] = [[...MODELS, LOGS_FOLDER], existsSync(workFolderOf(out))];
  if (ours.some((name) => resolve(out, name) === base))
    throw new RecapkitError("bad_option", "The output would replace --base. Choose another --out.");
  const foreign = isOurs ? undefined : ours.find((name) => existsSync(join(out, name)));
  if (foreign)
    throw new RecapkitError(
      "folder_not_empty",
      `${join(out, foreign)} is not from a run that can be resumed, and would be replaced. Move it, or choose another --out.`,
    );
  return new OutputFolder(out, { outputs: [METRICS_FILE], inputs });
}

/** Refuses other settings once there is a checkpoint or a model to lose. Tells whether there is work to go on from. */
export function adoptTraining(folder: OutputFolder, identity: RunIdentity, overwrite: boolean): boolean {
  const { path: out, store } = folder;
  const work = workFolderOf(out);
  const saved = existsSync(work) ? readdirSync(work, { recursive: true, encoding: "utf8" }) : [];
  const hasWork = saved.some((name) => name.endsWith("whole")) || MODELS.some((name) => existsSync(join(out, name)));
  // Another job's folder is refused, and must stay as it is.
  if (existsSync(work)) store.put("meta", "published_rows", Number(hasWork));
  adoptSettings(folder, { ...identity, replacing: "start again, losing its checkpoints and models" }, overwrite);
  if (hasWork && !overwrite) return true;
  const stale = [...MODELS, LOGS_FOLDER, METRICS_FILE, "report.json", "failures.jsonl"].map((name) => join(out, name));
  for (const path of [...stale, ...saved.map((name) => join(work, name))])
    rmSync(path, { recursive: true, force: true });
  mkdirSync(work, { recursive: true });
  return false;
}
