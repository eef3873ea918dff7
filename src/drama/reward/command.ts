import type { Command } from "commander";
import { defineCommand } from "../../jobs/command/command.js";
import { addRewardModelFlags, toNumber } from "../../jobs/command/flags.js";
import { serverFlags, serving } from "../../jobs/command/serving.js";
import { scorerOptions } from "../graph/align/scorer-options.js";
import { rewardServerOptions } from "./options.js";

/** How a rollout is scored, and what that may cost. `cache` is the default folder, for the help. */
export function addRewardFlags(command: Command, cache: string): void {
  addRewardModelFlags(command)
    .optionsGroup("Cost and pace:")
    .option("--max-cost <usd>", "the most that may be spent, over all runs with that folder", toNumber);
  for (const option of command.options.filter(({ long }) => long === "--cache"))
    option.description = `the folder that keeps replies and counts their cost (default: ${cache})`;
}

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
