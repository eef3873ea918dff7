import type { Command } from "commander";
import { addGeneralFlags, addRewardModelFlags, collect, toNumber } from "../../jobs/command/flags.js";
import { addServerFlags, runServer, type ServerFlags } from "../../jobs/command/run-server.js";
import type { RewardServerOptions } from "./serve-rewards.js";

/** How a rollout is scored, and what that may cost. `cache` is the default folder, for the help. */
export function addRewardFlags(command: Command, cache: string): void {
  addRewardModelFlags(command)
    .optionsGroup("Cost and pace:")
    .option("--max-cost <usd>", "the most that may be spent, over all runs with that folder", toNumber);
  for (const option of command.options.filter(({ long }) => long === "--cache"))
    option.description = `the folder that keeps replies and counts their cost (default: ${cache})`;
}

export function dramaServeCommand(parent: Command): void {
  const command = parent
    .command("serve")
    .summary("serve the rollout reward to an RL trainer")
    .description(
      "Serve the rollout reward: format, accuracy and the caption's graph alignment. A part that cannot be scored is null, never 0.",
    );
  addServerFlags(command, 8750)
    .option("--max-pending <n>", "rollouts in hand beyond which requests get 429 (default: 16384)", toNumber)
    .optionsGroup("Reward:")
    .option("--graphs <file>", "reference graphs, so that a video_id is enough; may be repeated", collect)
    .option("--caption-weight <x>", "the caption's share of the combined reward (default: 0.5)", toNumber);
  addRewardFlags(command, "one for the model, in ~/.cache/recapkit");
  addGeneralFlags(command).action(({ json, untilStdinCloses, ...flags }: RewardServerOptions & ServerFlags) =>
    runServer({ json, untilStdinCloses }, async ({ signal, onNotice }) => {
      const { serveRewards } = await import("./serve-rewards.js");
      const methods = `Extractor: ${flags.model ?? "built-in (English only)"}. Judge: ${flags.judgeModel ?? flags.model ?? "built-in"}. Profile: ${flags.profile ?? "robust"}.`;
      return {
        server: await serveRewards({ ...flags, signal, onNotice }),
        summary: `${methods}\nPOST /v1/reward, /v1/rewards or /get_reward; GET /health, /metrics or /openapi.json.`,
      };
    }),
  );
}
