import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { MODEL_FOLDER } from "../models/trained-files.js";
import { RecapkitError } from "../support/errors.js";
import { findBase } from "./base-model.js";
import { refuseIfFarTooLarge } from "./early-check.js";
import { metricsLine, summariseHistory } from "./history.js";
import { joinTraining } from "./join-training.js";
import { checkLaunch } from "./launcher.js";
import type { TrainSettings } from "./options.js";
import { planTraining } from "./plan-training.js";
import type { Recipe } from "./recipe.js";
import type { TrainReport } from "./report.js";
import { withSavedState } from "./run-state.js";
import { StepMeter } from "./step-meter.js";
import { hasTrained, METRICS_FILE, modelFolderOf, openTrainFolder, readHistory, removeRows } from "./train-folder.js";
import { trainStages } from "./train-stages.js";

/** Runs a training from start to end: plans it, trains each unfinished stage, and writes the report. */
export async function runTraining<Extra extends object>(
  recipe: Recipe<Extra>,
  settings: TrainSettings,
): Promise<TrainReport & Partial<Extra>> {
  checkLaunch(settings);
  if (settings.out === undefined && !settings.dryRun)
    throw new RecapkitError("bad_option", "--out: is required, unless this is a --dry-run.");
  const base = await findBase(settings.base);
  const out = settings.dryRun ? mkdtempSync(join(tmpdir(), "recapkit-")) : (settings.out as string);
  if (settings.machineRank > 0 && !settings.dryRun)
    return (await joinTraining(recipe, settings, out)) as TrainReport & Extra;

  if (!settings.dryRun && !hasTrained(out)) await refuseIfFarTooLarge(recipe, settings, base.name);
  const folder = openTrainFolder(out, base.name, recipe.inputs);
  folder.closeLater({ close: () => removeRows(out) });
  try {
    const { trainer, plan } = await planTraining(recipe, settings, base, folder);
    if (settings.dryRun) return plan as TrainReport & Partial<Extra>;
    const initial = new StepMeter(plan.stages[0], {}, plan).progressAfter({});
    return await withSavedState(folder.store, initial, settings, async (reportProgress) => {
      await trainStages(trainer, plan, settings, folder, reportProgress);
      const extra = await recipe.finish?.({
        out,
        model: resolve(out, MODEL_FOLDER),
        workFolder: trainer.workFolder,
        runFunction: (step, options) => trainer.runFunction(step, options),
      });
      const report = { ...withResults(plan, trainer.workFolder, folder.staging), ...(extra as Extra) };
      folder.publish(report);
      return report;
    });
  } finally {
    await folder.close();
    if (settings.dryRun) rmSync(out, { recursive: true, force: true });
  }
}

/** Adds each stage's result to the plan. Also rewrites `metrics.jsonl`, without the steps that a restart repeated. */
function withResults(plan: TrainReport, workFolder: string, staging: string): TrainReport {
  const stages = plan.stages.map((stage) => {
    const history = readHistory(workFolder, stage.name);
    appendFileSync(join(staging, METRICS_FILE), history.map((step) => metricsLine(stage.name, step)).join(""));
    return { ...stage, result: summariseHistory(history, modelFolderOf(stage.name, plan.stages)) };
  });
  return { ...plan, status: "finished", stages };
}
