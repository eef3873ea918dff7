import type { Command } from "commander";
import type { Outcome } from "../../../jobs/command/command.js";
import { addExtractorFlags, addGeneralFlags, addScorerFlags } from "../../../jobs/command/flags.js";
import { runCommand } from "../../../jobs/command/run-command.js";
import { excerpt } from "../../../support/text.js";
import type { AlignedItem, AlignedPair } from "../align/alignment.js";
import type { ScoreOptions, ScoreReport } from "./score-caption.js";

const SHOWN_CHARS = 160;

export function dramaScoreCommand(parent: Command): void {
  const command = parent
    .command("score")
    .summary("score one caption or graph against another, and show why")
    .description(
      "Score one caption or graph against another, and show what matched, is missing, was invented or is out of order.",
    )
    .argument("<REFERENCE>", "a file of graphs or captions, -, or the caption itself")
    .argument("<CANDIDATE>", "likewise")
    .optionsGroup("Input:")
    .option("--id <video_id>", "pick a graph from a file that holds several")
    .option("--encoding <name>", "of text files with no byte-order mark (default: utf-8)");
  addGeneralFlags(addExtractorFlags(addScorerFlags(command), false)).action(
    (
      reference: string,
      candidate: string,
      { json, ...flags }: Omit<ScoreOptions, "reference" | "candidate"> & { json?: boolean },
    ) =>
      runCommand(
        json,
        async ({ signal, onNotice }) => {
          const { scoreCaption } = await import("./score-caption.js");
          return describeScore(await scoreCaption({ ...flags, signal, onNotice, reference, candidate }));
        },
        { resumes: false },
      ),
  );
}

function describeScore(report: ScoreReport): Outcome {
  const { reward, semantic_f1, structural_f1, profile, embedder, extractor } = report;
  const list = (title: string, lines: string[]): string | false =>
    lines.length > 0 && [`${title}:`, ...lines.map((line) => `  ${line}`)].join("\n");
  const shown = (text: string): string => excerpt(text, SHOWN_CHARS);
  const item = ({ kind, text }: AlignedItem): string => `${kind.padEnd(9)}  ${shown(text)}`;
  const pair = ({ kind, reference, candidate, credit, note }: AlignedPair): string[] => [
    `${credit.toFixed(2)}  ${item({ kind, text: reference })}${note ? `  [${note}]` : ""}`,
    ...(candidate === reference ? [] : [`${"as".padStart(15)}  ${shown(candidate)}`]),
  ];
  return {
    document: report,
    sections: [
      `Reward ${reward.toFixed(4)}: semantic F1 ${semantic_f1.toFixed(4)}, structural F1 ${structural_f1.toFixed(4)}.`,
      list("Matched, with credit", report.matched.flatMap(pair)),
      list("Missing", report.missing.map(item)),
      list("Invented", report.invented.map(item)),
      list(
        "Out of order",
        report.out_of_order.flatMap(({ earlier, later }) => [`first  ${shown(earlier)}`, ` then  ${shown(later)}`]),
      ),
      `Profile: ${profile}.${extractor ? ` Extractor: ${extractor.model}.` : ""} Embedder: ${embedder}.`,
    ],
  };
}
