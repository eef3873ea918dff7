import { join } from "node:path";
import { type Command, Option } from "commander";
import type { Outcome } from "../../jobs/command/command.js";
import { addGeneralFlags, addModelFlags, toNumber } from "../../jobs/command/flags.js";
import { COST_LIMIT_ADVICE, describeEstimate, withStopNotice } from "../../jobs/command/long-job.js";
import { leftOutSections, number, shellWord, table, usageTable } from "../../jobs/command/render.js";
import { runCommand } from "../../jobs/command/run-command.js";
import { plural } from "../../support/text.js";
import type { DramaBuildOptions } from "./options.js";
import type { DramaBuildReport } from "./report.js";

type Flags = Omit<DramaBuildOptions, "input"> & { json?: boolean; estimate?: boolean };

export function dramaBuildCommand(parent: Command): void {
  const group = "Vision model (with none, nothing is sent, and only clips and shots are made):";
  const command = parent
    .command("build")
    .summary("turn videos into clips, captions, questions and scene graphs")
    .description(
      "Turn videos into a dataset in M-Drama's layout. Subtitles beside or inside a video are used. The same command again resumes, and retries failed clips.",
    )
    .argument("<VIDEO...>", "video files, folders or globs")
    .optionsGroup("Output:")
    .option("--out <dir>", "the dataset folder (required)")
    .addOption(new Option("--format <name>", "parquet by default").choices(["parquet", "jsonl"]))
    .option("--overwrite", "build again with other settings or without missing videos, reusing stored replies")
    .option("--limit <n>", "make only n clips: those that the folder has, then the first", toNumber)
    .optionsGroup("Clips and rows:")
    .option("--clip-seconds <n>", "the length that clips aim for (default: 60)", toNumber)
    .option("--max-height <pixels>", "scale taller clips down (default: 720)", toNumber)
    .option("--test-share <x>", "share of the videos for the test split (default: 0.1)", toNumber)
    .option("--rl-share <x>", "share of train rows with the stage SFT+RL (default: 0.44)", toNumber)
    .addOption(
      new Option("--language <code>", "by default that of each video's subtitles, or name").choices(["en", "zh"]),
    )
    .option("--burn-subtitles", "draw subtitles into the clips, so that questions may be about what is said")
    .option("--encoding <name>", "of subtitle files with no byte-order mark (default: utf-8)");
  addModelFlags(command, { group })
    .optionsGroup(group)
    .option("--text-model <name>", "for questions, their checks and graphs (default: --model)")
    .option("--fps <x>", "frames a second that the model sees (default: 1)", toNumber)
    .option("--max-frames <n>", "most frames in one request (default: 48)", toNumber)
    .option("--prompts <dir>", "folder of prompt files to use in place of the shipped ones")
    .option("--graph-prompt <file>", "your own prompt for graphs");
  addGeneralFlags(command).action((input: string[], { json, estimate, ...flags }: Flags) =>
    runCommand(json, async (hooks) => {
      const { buildDrama, estimateDrama } = await import("./build-drama.js");
      const options = { ...flags, ...hooks, input };
      if (estimate) return describeEstimate(await estimateDrama(options), "subtitles", "clip");
      return describeBuild(await withStopNotice(buildDrama(options), hooks, flags.out, "clip"), flags.out);
    }),
  );
}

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
