import { setTimeout } from "node:timers/promises";
import { readReport } from "../jobs/state/status.js";
import { RecapkitError } from "../support/errors.js";
import type { TrainSettings } from "./options.js";
import type { Recipe } from "./recipe.js";
import type { TrainReport } from "./report.js";
import { StepMeter } from "./step-meter.js";
import { Trainer } from "./trainer.js";
import { findTrainerPython } from "./trainer-python.js";

const POLL_MS = 1000;
const REPORT_TIMEOUT_MS = 3_600_000;

/** Trains on a machine other than rank 0. Rank 0 prepares the rows, saves, and writes the report returned here. */
export async function joinTraining(recipe: Recipe, settings: TrainSettings, out: string): Promise<TrainReport> {
  const { signal, onNotice, onProgress, processes } = settings;
  const trainer = new Trainer(recipe, settings, {
    python: await findTrainerPython(recipe, settings),
    base: settings.base,
    out,
  });
  for (const { name } of recipe.stages) {
    onNotice?.(`Stage ${name}: joining ${settings.mainAddress}.`);
    const meter = new StepMeter({ name, steps: null }, recipe.progressMetrics);
    await trainer.runStage(name, processes as number, (update) => {
      if (update.event === "step") onProgress?.(meter.progressAfter(update.figures));
    });
  }
  onNotice?.("Waiting for the first machine's report.");
  const deadline = Date.now() + REPORT_TIMEOUT_MS;
  while (Date.now() < deadline) {
    const report = readReport(out);
    if (report) return report as unknown as TrainReport;
    await setTimeout(POLL_MS, 0, { signal });
  }
  throw new RecapkitError("trainer_failed", "The first machine wrote no report in an hour. Its own output says why.");
}
