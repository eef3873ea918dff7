import { describeEvaluation } from "../../evaluation/eval-output.js";
import { defineCommand } from "../../jobs/command/command.js";
import { describeEstimate, estimateFlag, withStopNotice } from "../../jobs/command/long-job.js";
import { mementoEvalOptions } from "./options.js";

export const command = defineCommand({
  description:
    "Measure accuracy, with error bars, and the KV cache on a file of problems. With no --model, the file's own responses are scored. The same command again resumes, and retries failed samples.",
  options: mementoEvalOptions,
  flags: { estimate: estimateFlag },
  common: ["out", "model", "baseUrl", "preset", "samples", "limit", "estimate"],
  async run(options, { estimate }, hooks) {
    const { estimateMementoEval, evaluateMementos } = await import("./evaluate-mementos.js");
    const { mementoPage } = await import("./page.js");
    if (estimate) return describeEstimate(await estimateMementoEval(options), "prompts", "sample");
    const report = await withStopNotice(evaluateMementos(options), hooks, options.out, "sample");
    return describeEvaluation(report, mementoPage(report), options.out, report.files);
  },
});
