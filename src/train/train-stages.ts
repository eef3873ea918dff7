import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import type { SavedState } from "../runs/heartbeat.js";
import type { OutputFolder } from "../runs/output-folder.js";
import type { Progress } from "../runs/progress.js";
import { FAILURES_FILE } from "../runs/row-ledger.js";
import { messageOf } from "../support/errors.js";
import { byteSize, plural } from "../support/text.js";
import type { TrainSettings } from "./options.js";
import type { StepFigures, TrainReport } from "./report.js";
import { StepMeter } from "./step-meter.js";
import { modelFolderOf } from "./train-folder.js";
import type { Trainer } from "./trainer.js";

/** Trains each stage that the folder lacks, and keeps `recapkit status` informed. */
export async function trainStages(
  trainer: Trainer,
  plan: TrainReport,
  settings: TrainSettings,
  folder: OutputFolder,
): Promise<void> {
  const { onNotice, machines } = settings;
  if (plan.rows.failed > 0) {
    // Someone who sees this may want the list now, and not in a few days.
    copyFileSync(join(folder.staging, FAILURES_FILE), join(folder.path, FAILURES_FILE));
    onNotice?.(
      `Warning: ${plural(plan.rows.failed, "row")} cannot be trained on. See ${join(folder.path, FAILURES_FILE)}.`,
    );
  }
  let progress: Progress = new StepMeter(plan.stages[0], plan).after({});
  const save = (status: SavedState["status"], error: string | null = null): void =>
    folder.store.put("meta", "state", {
      status,
      error,
      progress,
      updated_at: new Date().toISOString(),
    } satisfies SavedState);
  try {
    for (const stage of plan.stages) {
      // Other machines cannot know which stages are done, so all meet for each.
      if (machines === 1 && existsSync(join(folder.path, modelFolderOf(stage.name, plan.stages)))) continue;
      const needed = stage.memory_estimate.total;
      if (needed > plan.device.bytes && !settings.accelerateConfig)
        onNotice?.(
          `Warning: stage ${stage.name} may need ${byteSize(needed)}, and there is ${byteSize(plan.device.bytes)}.`,
        );
      onNotice?.(
        `Stage ${stage.name}: ${plural(stage.steps, "step")} of ${plural(stage.batch, "row")}, on ${plan.device.name}.`,
      );
      const meter = new StepMeter(stage, plan);
      const show = (figures: StepFigures): void => {
        progress = meter.after(figures);
        save("running");
        settings.onProgress?.(progress);
      };
      show({});
      await trainer.runStage(
        stage.name,
        plan.processes / machines,
        (said) => said.event === "step" && show(said.figures),
      );
    }
    save("finished");
  } catch (error) {
    if (settings.signal?.aborted) save("interrupted");
    else save("error", messageOf(error));
    throw error;
  }
}
