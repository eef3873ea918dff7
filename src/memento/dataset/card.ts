import { cardHeader, markdownTable } from "../../datasets/card.js";
import { VERSION } from "../../support/package.js";
import { plural } from "../../support/text.js";
import { describeNotes } from "../rows/notes.js";
import { domainTable, statisticsTable } from "../rows/statistics-table.js";
import type { MementoBuildReport } from "./report.js";
import { DEFAULT_COLUMNS, FULL_COLUMNS } from "./rows.js";

/** The dataset's README.md. It has no time, cost or local path, so the same input and replies give the same card. */
export function formatDatasetCard(report: MementoBuildReport, format: "parquet" | "jsonl"): string {
  const { rows, methods, statistics } = report;
  const files = format === "jsonl" ? "train.jsonl" : "train-*.parquet";
  const configs = [
    { name: "default", path: `data/${files}`, columns: DEFAULT_COLUMNS },
    { name: "full", path: `full/${files}`, columns: FULL_COLUMNS },
  ];
  const { judge: judgeMode, ...settings } = report.settings;
  const settingRows = Object.entries({ ...methods, judged: judgeMode, ...settings }).flatMap(([name, value]) =>
    value === null || value === undefined ? [] : [[name, typeof value === "string" ? value : JSON.stringify(value)]],
  );
  const sections = [
    "# Memento dataset",
    `Reasoning traces cut into blocks, each followed by a memento, in the layout of
[OpenMementos](https://huggingface.co/datasets/microsoft/OpenMementos). Made with recapkit ${VERSION}, format version ${report.format_version}.`,
    report.status !== "finished" && "**This build stopped early.** It holds the rows done so far.",
    `Of ${plural(rows.read, "trace")} read, ${rows.written} were written, ${rows.skipped} skipped and ${rows.failed} failed.${rows.failed > 0 ? " `failures.jsonl` gives the causes." : ""}`,
    ...describeNotes(report.notes).map((note) => `- ${note}`),
    "The traces keep the licence of their source. Name both here before you publish this dataset.",
    "## Use",
    `\`\`\`python
from datasets import load_dataset

folder = "path/to/this/folder"
train = load_dataset(folder, split="train")         # problem is the user turn, response the assistant turn
full = load_dataset(folder, "full", split="train")  # adds sentences, blocks, mementos and quality columns
\`\`\``,
    "## Statistics",
    markdownTable(statisticsTable(statistics)),
    Object.keys(statistics.by_domain).length > 0 && markdownTable(domainTable(statistics)),
    "Tokens are cl100k_base. A reused fact is a number, formula or identifier that a block introduces and later text uses again.",
    "## How it was made",
    methods.rewriter === null &&
      "No model was used. The mementos are excerpts of their blocks, chosen by recapkit's built-in extractive compressor.",
    markdownTable([["Setting", "Value"], ...settingRows]),
  ];
  return `${cardHeader(configs, ["memento", "reasoning", "recapkit"])}\n${sections.filter(Boolean).join("\n\n")}\n`;
}
