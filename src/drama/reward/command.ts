import { defineCommand } from "../../jobs/command/command.js";
import { serverFlags, serving } from "../../jobs/command/serving.js";
import { scorerOptions } from "../graph/align/scorer-options.js";
import { rewardServerOptions } from "./options.js";

export const command = defineCommand({
  description:
    "Serve the rollout reward: format, accuracy and the caption's graph alignment. A part that cannot be scored is null, never 0.",
  options: rewardServerOptions,
  flags: serverFlags,
  common: ["port", "graphs", "model", "baseUrl", "judgeModel", "maxCost"],
  interrupt: { resumes: false },
  async run(options, { untilStdinCloses }) {
    const { serveRewards } = await import("./serve-rewards.js");
    const server = await serveRewards(options);
    const { model, judgeModel = model } = options;
    const profile = scorerOptions.profile.parse(options.profile);
    const methods = `Extractor: ${model ?? "built-in (English only)"}. Judge: ${judgeModel ?? "built-in"}. Profile: ${profile}.`;
    const routes = "POST /v1/reward, /v1/rewards or /get_reward; GET /health, /metrics or /openapi.json.";
    return serving(server, `${methods}\n${routes}`, { untilStdinCloses });
  },
});
