import { cardHeader, markdownTable, markdownText } from "../../datasets/card.js";
import { VERSION } from "../../support/package.js";
import { plural } from "../../support/text.js";
import { statisticsTable } from "../check/statistics-table.js";
import { DEFAULT_COLUMNS, FULL_COLUMNS } from "./layout.js";
import type { DramaBuildReport } from "./report.js";

export const CLIPS_FILE = "clips.jsonl";
export const DROPPED_FILE = "dropped.jsonl";

/** Renders the dataset's README.md. It has no date, cost or local path, so that it is reproducible. */
export function datasetCard(report: DramaBuildReport, format: "parquet" | "jsonl"): string {
  const { rows, model, questions, splits } = report;
  const filesIn = (folder: string): Record<string, string> =>
    Object.fromEntries(
      Object.keys(splits).map((split) => [split, `${folder}/${split}${format === "jsonl" ? ".jsonl" : "-*.parquet"}`]),
    );
  const configs = model
    ? [
        { name: "default", path: filesIn("data"), columns: DEFAULT_COLUMNS },
        { name: "full", path: filesIn("full"), columns: FULL_COLUMNS },
      ]
    : [{ name: "default", path: CLIPS_FILE }];
  const settingRows = Object.entries(report.settings).flatMap(([name, value]) =>
    value === null ? [] : [[name, String(value)]],
  );
  const sections = [
    "# Video drama dataset",
    `Clips cut at shot boundaries${model ? ", with captions, summaries, questions and scene graphs" : ""}, in the layout of
[M-Drama](https://huggingface.co/datasets/yixin1121/M-Drama). Made with recapkit ${VERSION}, format version ${report.format_version}.`,
    model
      ? "All the text is model-written, and no person has checked it."
      : "**No model was used,** so there are no captions, questions or graphs. Each row is a clip, with its shots.",
    report.status !== "finished" && "**This build stopped early.** It holds the clips done so far.",
    ...report.warnings.map((warning) => `**Warning:** ${markdownText(warning)}`),
    `${plural(rows.written, "clip")} from ${plural(report.videos.length, "video")} were written, and ${rows.failed} failed.${rows.failed > 0 ? " `failures.jsonl` gives the causes." : ""} No video is in both splits.`,
    model &&
      `Of ${plural(questions.drafted, "question")}, ${questions.guessable} were dropped because a model answered them without the video, and ${questions.unsupported} because the caption did not support them.`,
    "The clips keep the licence of their videos. Name it here before you publish this dataset.",
    "## Use",
    `\`\`\`python
from datasets import load_dataset

rows = load_dataset("path/to/this/folder")  # each row's clip is clips/{video_id}.mp4
\`\`\``,
    "## Statistics",
    markdownTable(statisticsTable(splits)),
    "## How it was made",
    markdownTable([["Setting", "Value"], ...settingRows]),
  ];
  return `${cardHeader(configs, ["video", "drama", "recapkit"])}\n${sections.filter(Boolean).join("\n\n")}\n`;
}
