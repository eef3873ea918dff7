import { join } from "node:path";
import { defineCommand, type Outcome } from "../../../jobs/command/command.js";
import { estimateFlag } from "../../../jobs/command/long-job.js";
import { leftOutSections, number, table } from "../../../jobs/command/render.js";
import { amend } from "../../../support/options/declare.js";
import { shellWord } from "../../../support/shell-word.js";
import { percent, plural } from "../../../support/text.js";
import { needsOtherSource } from "../download/failure-causes.js";
import type { FetchReport } from "./fetch-fold.js";
import { fetchOptions } from "./options.js";

export const command = defineCommand({
  description:
    "Download and cut the clips that annotations point to, as {video_id}.mp4. The same command again fetches only what is missing, and honours the repairs of drama locate.",
  options: fetchOptions,
  flags: { estimate: amend(estimateFlag, { help: "print what would be fetched and the disk it needs, and stop" }) },
  common: ["out", "split", "stage", "maxHeight", "estimate", "cookiesFromBrowser"],
  async run(options, { estimate }) {
    const { estimateFetch, fetchClips } = await import("./fetch-clips.js");
    if (!estimate) return describeFetch(await fetchClips(options), options.out);
    const { describeFetchEstimate } = await import("./disk-estimate.js");
    const document = await estimateFetch(options);
    return { document, sections: [describeFetchEstimate(document)] };
  },
});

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
