import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { isWithin, OutputFolder } from "../jobs/output/output-folder.js";
import { FAILURES_FILE, REPORT_FILE } from "../jobs/output/row-ledger.js";
import { adoptSettings, checkSettings, type RunIdentity } from "../jobs/state/settings.js";
import { STATE_ROOT, statePath } from "../jobs/state/state-folder.js";
import { GGUF_FILE, MODEL_FOLDER, WORK_FOLDER } from "../models/trained-files.js";
import { RecapkitError } from "../support/errors.js";
import type { StepMetrics } from "./report.js";

export const METRICS_FILE = "metrics.jsonl";
/** A sample of RL's rollouts, which Python writes. */
export const ROLLOUTS_FILE = "rollouts.jsonl";
/** Logs name local paths and this machine, so they stay in the work folder. The output folder has a link to them. */
export const LOGS_FOLDER = "logs";
/** This subfolder of the work folder holds each stage's checkpoints, and its history once it has finished. */
export const STAGES_FOLDER = "stages";

/** Every model that any training may write. The trainer renames each into place when it is complete. */
const MODEL_OUTPUTS = [MODEL_FOLDER, "stage-1", "stage-sft", GGUF_FILE];

export function workFolderOf(out: string): string {
  return resolve(statePath(out, WORK_FOLDER));
}

/** The last stage writes the final model. Earlier stages' models are kept beside it. */
export function modelFolderOf(stage: string, stages: readonly { name: string }[]): string {
  return stage === stages.at(-1)?.name ? MODEL_FOLDER : `stage-${stage}`;
}

/** Reads the metrics of every step of a finished stage, over all runs. */
export function readHistory(workFolder: string, stage: string): StepMetrics[] {
  return JSON.parse(readFileSync(join(workFolder, STAGES_FOLDER, `${stage}.json`), "utf8"));
}

/** Returns the step of a stage's last complete checkpoint, or 0. Python marks those with a file named `whole`. */
export function lastCheckpointStep(workFolder: string, stage: string): number {
  const folder = join(workFolder, STAGES_FOLDER, stage);
  if (!existsSync(folder)) return 0;
  const complete = readdirSync(folder).filter((name) => existsSync(join(folder, name, "whole")));
  return Math.max(0, ...complete.map((name) => Number(name.replace("checkpoint-", ""))));
}

/** Opens the output folder, unless training would overwrite the base model or files that it did not write. */
export function openTrainFolder(out: string, base: string, inputs: string[]): OutputFolder {
  const [outputs, canResume] = [[...MODEL_OUTPUTS, LOGS_FOLDER, ROLLOUTS_FILE], existsSync(workFolderOf(out))];
  if ([...outputs, STATE_ROOT].some((name) => isWithin(base, join(out, name))))
    throw new RecapkitError("bad_option", "The output would replace --base. Choose another --out.");
  const foreign = canResume ? undefined : outputs.find((name) => existsSync(join(out, name)));
  if (foreign)
    throw new RecapkitError(
      "folder_not_empty",
      `${join(out, foreign)} is not from a run that can be resumed, and would be replaced. Move it, or choose another --out.`,
    );
  return new OutputFolder(out, { outputs: [METRICS_FILE], inputs });
}

/** Whether the folder has a complete checkpoint or a model. */
export function hasTrained(out: string): boolean {
  const stages = join(workFolderOf(out), STAGES_FOLDER);
  const saved = existsSync(stages) ? readdirSync(stages, { recursive: true, encoding: "utf8" }) : [];
  return saved.some((name) => name.endsWith("whole")) || MODEL_OUTPUTS.some((name) => existsSync(join(out, name)));
}

/**
 * Returns whether training must start from scratch. Changed settings are refused without `overwrite` once there is a
 * checkpoint or a model to lose. Unchanged settings always resume, even with `overwrite`, so that the command that
 * began a run also continues it.
 */
export function needsFreshStart(folder: OutputFolder, identity: RunIdentity, overwrite: boolean): boolean {
  const { path: out, store } = folder;
  const stages = join(workFolderOf(out), STAGES_FOLDER);
  const hasWork = hasTrained(out);
  // `checkSettings` refuses changed settings if `published_rows` is above 0, so it is set to 1 if there is work to lose.
  // A folder without stages may belong to another kind of job, so its count is left alone.
  if (existsSync(stages)) store.put("meta", "published_rows", Number(hasWork));
  const overwriteEffect = "start again, losing its checkpoints and models";
  const hasChanged = checkSettings(folder, { ...identity, overwriteEffect }, overwrite);
  mkdirSync(stages, { recursive: true });
  linkLogs(out);
  return hasChanged || !hasWork;
}

/** Deletes the earlier run's checkpoints, models and reports, and records the new settings. */
export function clearTraining(folder: OutputFolder, identity: RunIdentity): void {
  const stale = [...MODEL_OUTPUTS, METRICS_FILE, ROLLOUTS_FILE, REPORT_FILE, FAILURES_FILE].map((name) =>
    join(folder.path, name),
  );
  const emptied = [STAGES_FOLDER, LOGS_FOLDER].map((name) => join(workFolderOf(folder.path), name));
  for (const path of [...stale, ...emptied]) rmSync(path, { recursive: true, force: true });
  for (const path of emptied) mkdirSync(path);
  adoptSettings(folder, identity, true);
}

/**
 * Links `logs` in the output to the real folder. An upload to the hub does not follow the link, so the logs stay
 * private. A real `logs` folder, which older outputs have, is moved first.
 */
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

/** Deletes the prepared rows, which are as large as the dataset and are written again by every run. */
export function removeRows(out: string): void {
  const workFolder = workFolderOf(out);
  const names = existsSync(workFolder) ? readdirSync(workFolder) : [];
  for (const name of names.filter((each) => /\.(?:arrow|jsonl)$/.test(each))) rmSync(join(workFolder, name));
}
