import { defineCommand, type Outcome } from "../../../jobs/command/command.js";
import { excerpt } from "../../../support/text.js";
import type { AlignedItem, AlignedPair } from "../align/alignment.js";
import { scoreOptions } from "./options.js";
import type { ScoreReport } from "./score-caption.js";

const SHOWN_CHARS = 160;

export const command = defineCommand({
  description:
    "Score one caption or graph against another, and show what matched, is missing, was invented or is out of order.",
  options: scoreOptions,
  common: ["id", "profile", "model", "baseUrl"],
  interrupt: { resumes: false },
  async run(options) {
    const { scoreCaption } = await import("./score-caption.js");
    return describeScore(await scoreCaption(options));
  },
});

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
