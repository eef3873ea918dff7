import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../support/files.js";
import { lastCheckpointStep, STAGES_FOLDER, workFolderOf } from "../../training/train-folder.js";
import { SCORER_VERSION } from "../graph/align/alignment.js";

/** The version of the default caption reward that scored RL's steps from `from_step` on. */
export interface ScorerSpan {
  version: number;
  from_step: number;
}

/** It is kept with the checkpoints, so that a fresh start deletes it. */
const SCORERS_FILE = join(STAGES_FOLDER, "scorers-v1.json");

/** The versions that RL has been scored by. A folder with no record is from before the second. */
export function readScorers(out: string): ScorerSpan[] {
  const file = join(workFolderOf(out), SCORERS_FILE);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : [{ version: 1, from_step: 1 }];
}

/** Records which version scores the steps after the last checkpoint. Returns a warning if earlier ones had another. */
export function recordScorer(out: string): string | undefined {
  const workFolder = workFolderOf(out);
  // With several machines, a finished stage is launched too.
  if (existsSync(join(workFolder, STAGES_FOLDER, "rl.json"))) return undefined;
  const saved = lastCheckpointStep(workFolder, "rl");
  const spans = readScorers(out).filter(({ from_step }) => from_step <= saved);
  if (spans.at(-1)?.version !== SCORER_VERSION) spans.push({ version: SCORER_VERSION, from_step: saved + 1 });
  writeAtomically(join(workFolder, SCORERS_FILE), JSON.stringify(spans));
  const change = describeScorerChange(spans);
  return change && `${change} To train on one reward throughout, choose another --out.`;
}

export function describeScorerChange(spans: readonly ScorerSpan[]): string | undefined {
  if (spans.length < 2) return undefined;
  const step = spans[spans.length - 1].from_step;
  return `Warning: the caption reward has changed since this training began. RL's steps before step ${step} had an earlier version, so their rewards cannot be compared with later ones.`;
}
