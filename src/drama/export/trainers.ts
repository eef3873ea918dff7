import { RecapkitError } from "../../support/errors.js";
import { saga } from "../saga/export-target.js";
import type { Trainer } from "./options.js";
import { easyr1 } from "./targets/easyr1.js";
import { llamaFactory } from "./targets/llama-factory.js";
import { msSwift } from "./targets/ms-swift.js";
import { type FileLayout, type Target, TRAININGS, type TrainingStage } from "./targets/target.js";
import { trl } from "./targets/trl.js";
import { verl } from "./targets/verl.js";

export const TARGETS: Record<Trainer, Target> = {
  trl,
  verl,
  easyr1,
  "llama-factory": llamaFactory,
  "ms-swift": msSwift,
  saga,
};

/** The file names of every trainer, so that an export which replaces another removes all the old files. */
export const EXPORT_FILES: string[] = [...new Set(Object.values(TARGETS).flatMap(fileNames)), "README.md"];

function fileNames({ sft, rl, extraFiles = {} }: Target): string[] {
  return [...[sft, rl].flatMap((layout) => layout?.file ?? []), ...Object.keys(extraFiles)];
}

/** Chooses the files to write. The test split gets an SFT file only with `--stage sft`. */
export function chooseLayouts(
  to: Trainer,
  split: string,
  stage: TrainingStage | undefined,
): Map<TrainingStage, FileLayout> {
  const target = TARGETS[to];
  const wanted: readonly TrainingStage[] = stage ? [stage] : split === "test" ? ["rl"] : TRAININGS;
  const layouts = new Map(wanted.flatMap((training) => (target[training] ? [[training, target[training]]] : [])));
  if (layouts.size > 0) return layouts;
  const asked = stage ? `--stage ${stage}` : "--split test writes only an RL file";
  throw new RecapkitError("bad_option", `${asked}: ${target.missingStageAdvice}`);
}
