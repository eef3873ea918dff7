import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { isWithin, OutputFolder } from "../jobs/output/output-folder.js";
import { FAILURES_FILE, REPORT_FILE } from "../jobs/output/row-ledger.js";
import { adoptSettings, checkSettings, type RunIdentity } from "../jobs/state/settings.js";
import { STATE_ROOT, statePath } from "../jobs/state/state-folder.js";
import { GGUF_FILE, MODEL_FOLDER } from "../models/trained-files.js";
import { RecapkitError } from "../support/errors.js";
import type { StepMetrics } from "./report.js";

export const METRICS_FILE = "metrics.jsonl";
/** Within the work folder, since logs name local paths and this machine. The output has a link to it. */
export const LOGS_FOLDER = "logs";
/** Within the work folder: the checkpoints of a stage, and then its history. */
const STAGES_FOLDER = "stages";

/** Made by the trainer itself, and renamed into place when whole. */
const MODELS = [MODEL_FOLDER, "stage-1", "stage-sft", GGUF_FILE];

export const WORK_FOLDER = "train-v1";

export function workFolderOf(out: string): string {
  return resolve(statePath(out, WORK_FOLDER));
}

/** The last stage makes the model, and each earlier one is kept beside it. */
export function modelFolderOf(stage: string, stages: readonly { name: string }[]): string {
  return stage === stages.at(-1)?.name ? MODEL_FOLDER : `stage-${stage}`;
}

/** Every step of a finished stage, over all runs. */
export function readHistory(work: string, stage: string): StepMetrics[] {
  return JSON.parse(readFileSync(join(work, STAGES_FOLDER, `${stage}.json`), "utf8"));
}

/** The step of a stage's last whole checkpoint, or 0. */
export function lastCheckpointStep(work: string, stage: string): number {
  const folder = join(work, STAGES_FOLDER, stage);
  const whole = existsSync(folder) ? readdirSync(folder).filter((name) => existsSync(join(folder, name, "whole"))) : [];
  return Math.max(0, ...whole.map((name) => Number(name.replace("checkpoint-", ""))));
}

export function openTrainFolder(out: string, base: string, inputs: string[]): OutputFolder {
  const [ours, isOurs] = [[...MODELS, LOGS_FOLDER], existsSync(workFolderOf(out))];
  if ([...ours, STATE_ROOT].some((name) => isWithin(base, join(out, name))))
    throw new RecapkitError("bad_option", "The output would replace --base. Choose another --out.");
  const foreign = isOurs ? undefined : ours.find((name) => existsSync(join(out, name)));
  if (foreign)
    throw new RecapkitError(
      "folder_not_empty",
      `${join(out, foreign)} is not from a run that can be resumed, and would be replaced. Move it, or choose another --out.`,
    );
  return new OutputFolder(out, { outputs: [METRICS_FILE], inputs });
}

/** Whether there is a checkpoint or a model. */
export function hasTrained(out: string): boolean {
  const stages = join(workFolderOf(out), STAGES_FOLDER);
  const saved = existsSync(stages) ? readdirSync(stages, { recursive: true, encoding: "utf8" }) : [];
  return saved.some((name) => name.endsWith("whole")) || MODELS.some((name) => existsSync(join(out, name)));
}

/**
 * Refuses other settings once there is a checkpoint or a model to lose. Tells whether the run must start afresh. With the
 * same settings it never does, since a run that began with `--overwrite` is resumed by the same command.
 */
export function needsFreshStart(folder: OutputFolder, identity: RunIdentity, overwrite: boolean): boolean {
  const { path: out, store } = folder;
  const stages = join(workFolderOf(out), STAGES_FOLDER);
  const hasWork = hasTrained(out);
  // Another job's folder is refused, and must stay as it is.
  if (existsSync(stages)) store.put("meta", "published_rows", Number(hasWork));
  const replacing = "start again, losing its checkpoints and models";
  const hasChanged = checkSettings(folder, { ...identity, replacing }, overwrite);
  mkdirSync(stages, { recursive: true });
  linkLogs(out);
  return hasChanged || !hasWork;
}

export function clearTraining(folder: OutputFolder, identity: RunIdentity): void {
  const stale = [...MODELS, METRICS_FILE, REPORT_FILE, FAILURES_FILE].map((name) => join(folder.path, name));
  const emptied = [STAGES_FOLDER, LOGS_FOLDER].map((name) => join(workFolderOf(folder.path), name));
  for (const path of [...stale, ...emptied]) rmSync(path, { recursive: true, force: true });
  for (const path of emptied) mkdirSync(path);
  adoptSettings(folder, identity, true);
}

/** An upload follows no link to a folder. The first release had the logs themselves there. */
function linkLogs(out: string): void {
  const [link, logs] = [resolve(out, LOGS_FOLDER), join(workFolderOf(out), LOGS_FOLDER)];
  mkdirSync(logs, { recursive: true });
  if (lstatSync(link, { throwIfNoEntry: false })?.isDirectory()) cpSync(link, logs, { recursive: true });
  rmSync(link, { recursive: true, force: true });
  try {
    symlinkSync(relative(out, logs), link, "junction");
  } catch {
    // Some file systems have no links. Messages name the log by its real path.
  }
}

/** Every run makes them again, and they are as large as the dataset. */
export function removeRows(out: string): void {
  const work = workFolderOf(out);
  const names = existsSync(work) ? readdirSync(work) : [];
  for (const name of names.filter((each) => /\.(?:arrow|jsonl)$/.test(each))) rmSync(join(work, name));
}
