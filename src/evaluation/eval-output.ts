import { join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { Outcome } from "../jobs/command/command.js";
import { toNumber } from "../jobs/command/flags.js";
import { COST_LIMIT_ADVICE } from "../jobs/command/long-job.js";
import { leftOutSections, table, usageTable, wrapped } from "../jobs/command/render.js";
import type { RunReport } from "../jobs/job.js";
import type { Page } from "./page.js";

export function addResultFlags(command: Command, items: string, ks: string): Command {
  return command
    .optionsGroup("Output:")
    .option("--out <dir>", "the folder for results and stored replies (required)")
    .option("--overwrite", "score again with other settings; with none changed, or another server, draw afresh")
    .option("--limit <n>", `evaluate only the first n ${items}`, toNumber)
    .option("--k <list>", `the values of k to report, with commas (default: ${ks})`, (text) => {
      const parts = text.split(/[,\s]+/).filter(Boolean);
      if (parts.every((part) => /^\d+$/.test(part))) return parts.map(Number);
      throw new InvalidArgumentError("Write whole numbers with commas, such as 1,4,16.");
    });
}

export function pageSections(page: Page): string[] {
  return page.map(({ text, table: rows, textColumns, list = [] }) =>
    [text && wrapped(text), rows && table(rows, textColumns), ...list.map((line) => wrapped(line, "  ", "    "))]
      .filter(Boolean)
      .join("\n")
      // Names come from the user's files, and must not steer the terminal.
      .replace(/[^\P{Cc}\n]/gu, ""),
  );
}

/** `files` are those that the folder has besides the usual ones. */
export function describeEvaluation(report: RunReport, page: Page, out: string, files: readonly string[] = []): Outcome {
  const { rows, status, usage } = report;
  const written = ["results.md", "report.json", "items.jsonl", "samples.jsonl", ...files];
  return {
    document: report,
    hasFaults: rows.failed > 0 || status !== "finished",
    sections: [
      ...pageSections(page),
      usage.calls > 0 && usageTable(usage),
      ...leftOutSections(report, join(out, "failures.jsonl")),
      status === "cost_limit" && COST_LIMIT_ADVICE,
      rows.read > 0 && wrapped(`${out} holds ${written.join(", ")}.`),
    ],
  };
}
