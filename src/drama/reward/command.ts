import { defineCommand } from "../../jobs/command/command.js";
import { serverFlags, serving } from "../../jobs/command/serving.js";
import { DEFAULT_CLASSIFIERS } from "../../models/classifier/classify.js";
import { scorerOptions } from "../graph/align/scorer-options.js";
import { rewardServerOptions } from "./options.js";

export const command = defineCommand({
  description:
    "Serve the rollout reward: format, accuracy and how true the caption is. A part that cannot be scored is null, never 0.",
  options: rewardServerOptions,
  flags: serverFlags,
  common: ["port", "graphs", "model", "baseUrl", "judgeModel", "maxCost"],
  interrupt: { resumes: false },
  async run(options, { untilStdinCloses }) {
    const { serveRewards } = await import("./serve-rewards.js");
    const server = await serveRewards(options);
    const { needsGraphs } = await import("../graph/align/scorer.js");
    const { model, judgeModel = model } = options;
    const profile = scorerOptions.profile.parse(options.profile);
    const reader = needsGraphs(profile)
      ? `Extractor: ${model ?? "built-in"}`
      : `Classifier: ${options.classifier ?? (options.classifierUrl ? "served" : DEFAULT_CLASSIFIERS)}`;
    const methods = `${reader}. Judge: ${judgeModel ?? "built-in"}. Profile: ${profile}.`;
    const routes = "POST /v1/reward, /v1/rewards or /get_reward; GET /health, /metrics or /openapi.json.";
    return serving(server, `${methods}\n${routes}`, { untilStdinCloses });
  },
});
