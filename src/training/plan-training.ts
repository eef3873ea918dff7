import { renameSync } from "node:fs";
import { join } from "node:path";
import type { OutputFolder } from "../jobs/output/output-folder.js";
import { REPORT_VERSION, RowLedger } from "../jobs/output/row-ledger.js";
import { snakeCased } from "../support/options/declare.js";
import { plural } from "../support/text.js";
import type { BaseModel } from "./base-model.js";
import { findPython } from "./environment.js";
import type { TrainSettings } from "./options.js";
import { pinReview } from "./pinned-review.js";
import { planStage } from "./plan-stage.js";
import { measureRows, ROWS_FILE, writeRows } from "./prepare-rows.js";
import type { Recipe } from "./recipe.js";
import type { TrainReport } from "./report.js";
import { clearTraining, needsFreshStart } from "./train-folder.js";
import { Trainer } from "./trainer.js";

/**
 * Does everything before the first step: writes the rows, checks that the folder can resume, sets up Python, measures
 * the rows and plans each stage. The plan is also the report of a dry run.
 */
export async function planTraining(
  recipe: Recipe,
  settings: TrainSettings,
  base: BaseModel,
  folder: OutputFolder,
): Promise<{ trainer: Trainer; plan: TrainReport }> {
  const { job, resume } = recipe;
  const ledger = folder.closeLater(new RowLedger(folder.staging, folder.inputs));
  const { count, hash } = await writeRows(recipe, ledger, join(folder.staging, ROWS_FILE));
  const input = `${plural(count, "row")} with the hash ${hash}`;
  const identity = { job, ...resume, settings: { ...resume.settings, input, base: base.identity } };
  const isFresh = needsFreshStart(folder, identity, settings.overwrite);
  const python = await findPython(settings);
  const trainer = new Trainer(recipe, settings, { python, base: base.name, out: folder.path });
  renameSync(join(folder.staging, ROWS_FILE), join(trainer.workFolder, ROWS_FILE));
  settings.onNotice?.("Measuring the rows with the model's tokenizer.");
  const { facts, lengths } = await measureRows(trainer, recipe, ledger, { count, onProgress: settings.onProgress });
  ledger.close();

  const processes = (settings.processes ?? Math.max(1, facts.device.gpus)) * settings.machines;
  const earlierPlans = isFresh ? [] : trainer.previousPlans();
  const stages = recipe.stages.map((stage, at) => {
    const earlier = earlierPlans.find(({ name }) => name === stage.name);
    const [earlierBatch, earlierRate] = [earlier?.batch, earlier?.learning_rate];
    return planStage(stage, lengths[at], settings, { facts, processes, earlierBatch, earlierRate });
  });
  // The earlier run's model is deleted only after all checks pass, so that a mistyped --base does not destroy it.
  if (isFresh) clearTraining(folder, identity);
  if (isFresh && recipe.review) pinReview(folder.path, recipe.review);
  trainer.savePlan(stages);
  const plan: TrainReport = {
    format_version: REPORT_VERSION,
    job,
    status: "dry_run",
    ...ledger.counts,
    settings: snakeCased(identity.settings),
    review: recipe.review?.counts() ?? null,
    ...facts,
    processes,
    stages: stages.map((stage) => ({ ...stage, result: null })),
  };
  return { trainer, plan };
}
