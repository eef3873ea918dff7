import { appendFileSync, copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import type { OutputFolder } from "../jobs/output/output-folder.js";
import type { Progress } from "../jobs/output/progress.js";
import { FAILURES_FILE } from "../jobs/output/row-ledger.js";
import { plural } from "../support/text.js";
import { describeSetUp, describeShortfall } from "./describe-plan.js";
import { metricsLine } from "./history.js";
import type { TrainSettings } from "./options.js";
import type { TrainReport } from "./report.js";
import { describeSampler } from "./sampler.js";
import { StepMeter } from "./step-meter.js";
import { lastCheckpointStep, METRICS_FILE, modelFolderOf } from "./train-folder.js";
import type { Trainer } from "./trainer.js";

/** Trains each stage whose model is not yet in the folder. */
export async function trainStages(
  trainer: Trainer,
  plan: TrainReport,
  settings: TrainSettings,
  folder: OutputFolder,
  reportProgress: (progress: Progress) => void,
): Promise<void> {
  const { onNotice, machines } = settings;
  if (plan.rows.failed > 0) {
    // The list of failed rows is published now, since training may take days.
    const failures = join(folder.path, FAILURES_FILE);
    copyFileSync(join(folder.staging, FAILURES_FILE), failures);
    onNotice?.(`Warning: ${plural(plan.rows.failed, "row")} cannot be trained on. See ${failures}.`);
  }
  for (const stage of plan.stages) {
    // Other machines cannot tell which stages are done, so with several machines every stage is launched.
    if (machines === 1 && existsSync(join(folder.path, modelFolderOf(stage.name, plan.stages)))) continue;
    const { name, steps, batch } = stage;
    if (!stage.fits) onNotice?.(`Warning: memory may run out. ${describeShortfall(stage, plan)}`);
    const where = `on ${plan.device.name}, with ${describeSetUp(stage)}`;
    onNotice?.(`Stage ${name}: ${plural(steps, "step")} of ${plural(batch, "row")}, ${where}.`);
    if (stage.sampler) onNotice?.(describeSampler(stage.sampler, plan));
    const meter = new StepMeter(stage, trainer.recipe.progressMetrics, plan);
    reportProgress(meter.progressAfter({}));
    let reached = 0;
    try {
      await trainer.runStage(name, plan.processes / machines, (update) => {
        if (update.event !== "step") return;
        reached = Number(update.figures.step);
        appendFileSync(join(folder.path, METRICS_FILE), metricsLine(name, update.figures));
        reportProgress(meter.progressAfter(update.figures));
      });
    } catch (error) {
      const saved = lastCheckpointStep(trainer.workFolder, name);
      if (reached > saved)
        onNotice?.(`Stage ${name} reached step ${reached}, and will go on from step ${saved}. See --save-steps.`);
      throw error;
    }
  }
}
