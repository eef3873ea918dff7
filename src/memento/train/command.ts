import { join } from "node:path";
import { defineCommand } from "../../jobs/command/command.js";
import { MODEL_FOLDER } from "../../models/trained-files.js";
import { shellWord } from "../../support/shell-word.js";
import { describeTraining } from "../../training/describe-training.js";
import { mementoTrainOptions } from "./options.js";
import type { MementoTrainReport } from "./train-mementos.js";

const SHOWN_METRICS = {
  Loss: "loss",
  Reward: "reward",
  "Well-formed": "well_formed",
  "Cut off": "completions/clipped_ratio",
  "Gap to vLLM": "logprob_gap",
};

export const command = defineCommand({
  description:
    "Train a memento model with TRL, by the paper's settings, and write it as a Hugging Face folder and a GGUF. The same command again resumes.",
  options: mementoTrainOptions,
  common: ["base", "out", "stage", "dryRun", "lora", "gguf"],
  interrupt: { awaitsReplies: false },
  async run(options) {
    const { trainMementos } = await import("./train-mementos.js");
    const report = await trainMementos(options);
    const { sections, hasFaults } = describeTraining(report, options.out, SHOWN_METRICS);
    return {
      document: report,
      hasFaults: hasFaults || (report.gguf !== undefined && "error" in report.gguf),
      sections: [...sections, report.status === "finished" && describeModelFiles(report, options.out ?? "")],
    };
  },
});

function describeModelFiles({ gguf }: MementoTrainReport, out: string): string {
  const folder = `The model is in ${join(out, MODEL_FOLDER)}.`;
  if (!gguf) return folder;
  if ("error" in gguf)
    return `${folder} It has no GGUF; the same command tries again, and --gguf none does not.\n${gguf.error}`;
  return `${folder} To try it:\n  recapkit memento generate --model ${shellWord(join(out, gguf.file))} "What is 17 times 23?"`;
}
