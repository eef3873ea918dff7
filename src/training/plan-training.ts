import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { OutputFolder } from "../jobs/output/output-folder.js";
import { REPORT_VERSION, RowLedger } from "../jobs/output/row-ledger.js";
import { RecapkitError } from "../support/errors.js";
import { snakeCased } from "../support/options/declare.js";
import { plural } from "../support/text.js";
import type { BaseModel } from "./base-model.js";
import { batchNotes, describeRemedies, describeShortfall, hostNotes } from "./describe-plan.js";
import type { TrainSettings } from "./options.js";
import { pinReview } from "./pinned-review.js";
import { isRefused, planStage } from "./plan-stage.js";
import { countProcesses, plannedFacts } from "./planned-hardware.js";
import { measureRows, ROWS_FILE, writeRows } from "./prepare-rows.js";
import type { Recipe } from "./recipe.js";
import { findRemedies } from "./remedies.js";
import type { TrainReport } from "./report.js";
import { clearTraining, lastCheckpointStep, modelFolderOf, needsFreshStart } from "./train-folder.js";
import { Trainer } from "./trainer.js";
import { findTrainerPython } from "./trainer-python.js";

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
  const python = await findTrainerPython(recipe, settings);
  const trainer = new Trainer(recipe, settings, { python, base: base.name, out: folder.path });
  renameSync(join(folder.staging, ROWS_FILE), join(trainer.workFolder, ROWS_FILE));
  settings.onNotice?.("Measuring the rows with the model's tokenizer.");
  const { facts: found, lengths } = await measureRows(trainer, recipe, ledger, {
    count,
    onProgress: settings.onProgress,
  });
  ledger.close();

  const facts = plannedFacts(found, settings);
  const processes = countProcesses(facts, settings);
  const earlierPlans = isFresh ? [] : trainer.previousPlans();
  const isDone = (name: string): boolean =>
    !isFresh && existsSync(join(folder.path, modelFolderOf(name, recipe.stages)));
  const hasCheckpoint = (name: string): boolean => !isFresh && lastCheckpointStep(trainer.workFolder, name) > 0;
  const stages = recipe.stages.map((stage, at) => {
    const earlier = earlierPlans.find(({ name }) => name === stage.name);
    const [earlierBatch, earlierRate] = [earlier?.batch, earlier?.learning_rate];
    // A run of version 0.1.0 recorded no sharding.
    const savedSharding =
      hasCheckpoint(stage.name) && earlier?.sharding !== "custom" ? (earlier?.sharding ?? "none") : undefined;
    return planStage(stage, lengths[at], settings, { facts, processes, earlierBatch, earlierRate, savedSharding });
  });

  // A stage that has a checkpoint has shown that it can run.
  const isNew = ({ name }: { name: string }): boolean => !isDone(name) && !hasCheckpoint(name);
  const tooLarge = stages.find((stage) => isNew(stage) && isRefused(stage, facts));
  const toFit = recipe.stages
    .map((stage, at) => ({ recipe: stage, lengths: lengths[at] }))
    .filter(({ recipe }) => isNew(recipe));
  const remedies = tooLarge ? findRemedies({ stages: toFit, settings, facts, processes }) : [];
  if (tooLarge && settings.memoryCheck && !settings.dryRun)
    throw new RecapkitError("does_not_fit", `${describeShortfall(tooLarge, facts)}\n${describeRemedies(remedies)}`);
  for (const stage of stages.filter(({ name }) => !isDone(name)))
    for (const note of [
      ...batchNotes(stage, settings.maxSteps),
      ...hostNotes(stage, facts),
      recipe.planWarning?.(stage),
    ])
      if (note) settings.onNotice?.(note);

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
    remedies,
    stages: stages.map((stage) => ({ ...stage, result: null })),
  };
  return { trainer, plan };
}
