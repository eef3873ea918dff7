import { join } from "node:path";
import { defineCommand, type Outcome } from "../../jobs/command/command.js";
import { COST_LIMIT_ADVICE, describeEstimate, estimateFlag, withStopNotice } from "../../jobs/command/long-job.js";
import { leftOutSections, number, table, usageTable } from "../../jobs/command/render.js";
import { shellWord } from "../../support/shell-word.js";
import { plural } from "../../support/text.js";
import { buildOptions } from "./options.js";
import type { DramaBuildReport } from "./report.js";

export const command = defineCommand({
  description:
    "Turn videos into a dataset in M-Drama's layout. Subtitles beside or inside a video are used. The same command again resumes, and retries failed clips.",
  options: buildOptions,
  flags: { estimate: estimateFlag },
  common: ["out", "model", "baseUrl", "estimate", "maxCost", "limit"],
  async run(options, { estimate }, hooks) {
    const { buildDrama, estimateDrama } = await import("./build-drama.js");
    if (estimate) return describeEstimate(await estimateDrama(options), "subtitles", "clip");
    return describeBuild(await withStopNotice(buildDrama(options), hooks, options.out, "clip"), options.out);
  },
});

function describeBuild(report: DramaBuildReport, out: string): Outcome {
  const { rows, usage, status, model, questions, splits } = report;
  const made = `${plural(rows.written, "clip")} with ${plural(report.shots, "shot")}, from ${plural(report.videos.length, "video")}`;
  const lines = Object.entries(splits).map(([name, split]) => [
    name,
    ...[split.uploads, split.clips].map(number),
    (split.hours * 60).toFixed(1),
    ...(model ? [number(split.rows)] : []),
  ]);
  return {
    document: report,
    hasFaults: rows.failed > 0 || status !== "finished",
    sections: [
      `${out}: ${status === "finished" ? "" : "stopped at the cost limit, after "}${made}; ${number(rows.failed)} failed.`,
      lines.length > 0 && table([["Split", "Videos", "Clips", "Minutes", ...(model ? ["Rows"] : [])], ...lines]),
      questions.drafted > 0 &&
        `${number(report.clips_with_subtitles)} of the clips had subtitles${report.clips_with_subtitles > 0 && !report.settings.burn_subtitles ? ", which a trained model cannot see without --burn-subtitles" : ""}.\nOf ${plural(questions.drafted, "question")}, ${number(questions.kept)} were kept. Dropped: ${number(questions.guessable)} answered without the video, ${number(questions.unsupported)} not supported by the caption.`,
      report.clips_without_cast > 0 &&
        `The model gave no cast list for the videos of ${plural(report.clips_without_cast, "clip")}, so names may differ between them.`,
      report.kept_clips > 0 &&
        `Kept from an earlier run: ${plural(report.kept_clips, "clip")} that this one did not make again.`,
      usage.calls > 0 && usageTable(usage),
      ...leftOutSections(report, join(out, "failures.jsonl")),
      status === "cost_limit" && COST_LIMIT_ADVICE,
      rows.written > 0 &&
        !model &&
        `The clips are in ${join(out, "clips")}, and their shots in ${join(out, "clips.jsonl")}.\nCaptions, questions and scene graphs need a vision model. Run the same command with --model NAME,\nfirst with --estimate to see the cost. The clips are kept.`,
      rows.written > 0 &&
        model !== null &&
        status === "finished" &&
        `Next: recapkit drama check ${shellWord(out)} --clips ${shellWord(join(out, "clips"))}`,
    ],
  };
}
