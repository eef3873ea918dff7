import { join } from "node:path";
import type { Outcome } from "../jobs/command/command.js";
import { COST_LIMIT_ADVICE } from "../jobs/command/long-job.js";
import { leftOutSections, table, usageTable, wrapped } from "../jobs/command/render.js";
import type { RunReport } from "../jobs/job.js";
import type { Page } from "./page.js";

export function renderForTerminal(page: Page): string[] {
  return page.map(({ text, table: rows, textColumns, list = [] }) =>
    [text && wrapped(text), rows && table(rows, textColumns), ...list.map((line) => wrapped(line, "  ", "    "))]
      .filter(Boolean)
      .join("\n")
      // Names come from the user's files, so control characters are removed.
      .replace(/[^\P{Cc}\n]/gu, ""),
  );
}

/** Formats an evaluation for the terminal. `files` lists any outputs besides the four that are always written. */
export function describeEvaluation(report: RunReport, page: Page, out: string, files: readonly string[] = []): Outcome {
  const { rows, status, usage } = report;
  const written = ["results.md", "report.json", "items.jsonl", "samples.jsonl", ...files];
  return {
    document: report,
    hasFaults: rows.failed > 0 || status !== "finished",
    sections: [
      ...renderForTerminal(page),
      usage.calls > 0 && usageTable(usage),
      ...leftOutSections(report, join(out, "failures.jsonl")),
      status === "cost_limit" && COST_LIMIT_ADVICE,
      rows.read > 0 && wrapped(`${out} holds ${written.join(", ")}.`),
    ],
  };
}
