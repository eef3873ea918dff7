import { z } from "zod";

/** Which trainings `drama export` and `drama train` are for. */
export type StageChoice = "sft" | "rl" | "sft,rl";

export const stageOption = z.preprocess(
  (given: StageChoice) => String(given).toLowerCase().replaceAll(" ", ""),
  z.enum(["sft", "rl", "sft,rl"], "must be sft, rl or sft,rl"),
);
