import { describeEvaluation } from "../../evaluation/eval-output.js";
import { defineCommand } from "../../jobs/command/command.js";
import { describeEstimate, estimateFlag, withStopNotice } from "../../jobs/command/long-job.js";
import { dramaEvalOptions } from "./options.js";

export const command = defineCommand({
  description:
    "Measure MC@k, OE@k, the summary grade and the graph reward, with error bars. With no --model, saved predictions are scored. Those may be plain rows of id, reference and predicted caption, as in DREAM-1K. The same command again resumes, and retries failed samples.",
  options: dramaEvalOptions,
  flags: { estimate: estimateFlag },
  common: ["out", "model", "baseUrl", "judgeModel", "predictions", "limit", "estimate"],
  async run(options, { estimate }, hooks) {
    const { estimateDramaEval, evaluateDrama } = await import("./evaluate-drama.js");
    const { dramaPage } = await import("./page.js");
    if (estimate) return describeEstimate(await estimateDramaEval(options), options.model ? "prompts" : "text", "clip");
    const report = await withStopNotice(evaluateDrama(options), hooks, options.out, "sample");
    const outcome = describeEvaluation(report, dramaPage(report), options.out);
    return { ...outcome, hasFaults: outcome.hasFaults || Object.keys(report.graph_failures).length > 0 };
  },
});
