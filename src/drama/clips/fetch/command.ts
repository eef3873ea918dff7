import { join } from "node:path";
import type { Command } from "commander";
import { INPUT_HELP } from "../../../datasets/input-options.js";
import type { Outcome } from "../../../jobs/command/command.js";
import { addDownloadFlags, addInputFlags, addQueueFlags, collect, toNumber } from "../../../jobs/command/flags.js";
import { leftOutSections, number, shellWord, table } from "../../../jobs/command/render.js";
import { runCommand } from "../../../jobs/command/run-command.js";
import { percent, plural } from "../../../support/text.js";
import { needsOtherSource } from "../download/causes.js";
import type { FetchOptions } from "./fetch-clips.js";
import type { FetchReport } from "./fetch-fold.js";

type Flags = Omit<FetchOptions, "input"> & { json?: boolean; estimate?: boolean };

export function dramaFetchCommand(parent: Command): void {
  const command = parent
    .command("fetch")
    .summary("download and cut the clips that annotations point to")
    .description(
      "Download and cut the clips that annotations point to, as {video_id}.mp4. The same command again fetches only what is missing, and honours the repairs of drama locate.",
    )
    .argument("<INPUT...>", INPUT_HELP)
    .optionsGroup("Output:")
    .option("--out <dir>", "the folder of clips (required)")
    .option("--max-height <pixels>", "scale taller clips down (default: 720)", toNumber)
    .option("--estimate", "print what would be fetched and the disk it needs, and stop")
    .option("--overwrite", "cut clips again that were made with another --max-height, and take changed footage");
  addInputFlags(command, "every one")
    .option(
      "--stage <name>",
      "only clips with a row of this stage: SFT, SFT+RL (or rl) or test; SFT training needs sft,rl",
      collect,
    )
    .option("--id <video_id>", "only this clip; may be repeated, or a list with commas", collect);
  addDownloadFlags(command)
    .option("--workers <n>", "uploads in hand at once (default: 2)", toNumber)
    .option("--retries <n>", "further tries after a network fault (default: 3)", toNumber)
    .option("--retry-removed", "ask again for uploads that the site said were removed")
    .option(
      "--max-consecutive-failures <n>",
      "stop after so many failed uploads in a row, dead links aside; 0 never (default: 20)",
      toNumber,
    );
  addQueueFlags(command)
    .optionsGroup("Options:")
    .option("--json", "print one JSON document")
    .action((input: string[], { json, estimate, ...flags }: Flags) =>
      runCommand(json, async (hooks) => {
        const { estimateFetch, fetchClips } = await import("./fetch-clips.js");
        const { describeFetchEstimate } = await import("./describe-estimate.js");
        const options = { ...flags, ...hooks, input };
        if (!estimate) return describeFetch(await fetchClips(options), flags.out);
        const document = await estimateFetch(options);
        return { document, sections: [describeFetchEstimate(document)] };
      }),
    );
}

function describeFetch(report: FetchReport, out: string): Outcome {
  const { rows, fetched, coverage, failed_by_cause: causes } = report;
  const lines = Object.entries(coverage).map(([split, { clips, present, repaired }]) => [
    split,
    ...[clips, present, repaired, clips - present].map(number),
    percent(Math.floor((1000 * present) / clips) / 1000),
  ]);
  return {
    document: report,
    hasFaults: rows.failed > 0,
    sections: [
      `${out}: ${plural(fetched, "clip")} fetched, ${number(rows.written - fetched)} already there, ${number(rows.failed)} failed.`,
      table([["Split", "Clips", "Present", "Repaired", "Missing", "Coverage"], ...lines]),
      ...leftOutSections(report, join(out, "failures.jsonl")),
      ("blocked" in causes || "needs_sign_in" in causes) &&
        "A blocked upload may open through --proxy, and one that needs a sign-in with --cookies.",
      Object.keys(causes).some(needsOtherSource) && `To look for re-uploads: recapkit drama locate ${shellWord(out)}`,
    ],
  };
}
