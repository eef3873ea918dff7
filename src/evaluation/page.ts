import { markdownTable, markdownText } from "../datasets/card.js";
import type { RunReport } from "../jobs/job.js";
import { findRefusedFields } from "../jobs/servers/answered-by.js";
import { plural } from "../support/text.js";
import type { VerdictCounts } from "./items.js";
import { formatInterval, formatMetricLabel, formatMetricValue, type Score } from "./metrics.js";
import { keepPresent, type Note } from "./notes.js";

/** A page of results, which can be rendered for a terminal or as Markdown. */
export type Page = Section[];

export interface Section {
  /** A paragraph, or the heading of the table or list. */
  text?: string;
  /** The first row is the header. The first `textColumns` columns (one by default) hold text, the rest numbers. */
  table?: string[][];
  textColumns?: number;
  list?: string[];
}

export function renderMarkdown(title: string, page: Page): string {
  const parts = page.flatMap(({ text, table, list }) => [
    text && markdownText(text),
    table && markdownTable(table),
    list?.map((line) => `- ${markdownText(line)}`).join("\n"),
  ]);
  const markdown = [`# ${markdownText(title)}`, ...parts.filter(Boolean)].join("\n\n");
  // Problems are full of dollar signs, which GitHub would render as maths.
  return `${markdown.replace(/[$~]/g, "\\$&").replace(/[^\P{Cc}\n]/gu, "")}\n`;
}

/** Makes a section of a heading and a list, or nothing if the list is empty. */
export function listSection(text: string, notes: readonly Note[]): Page {
  const list = keepPresent(notes);
  return list.length > 0 ? [{ text, list }] : [];
}

export function paragraph(text: Note): Page {
  return text ? [{ text }] : [];
}

/** Tabulates scores with their intervals. `footnote` returns the mark to print after a metric's label. */
export function scoreTable(
  scores: Record<string, Score>,
  itemsLabel: string,
  footnote: (name: string) => string = () => "",
): Page {
  const rows = Object.entries(scores).map(([name, score]) => [
    `${formatMetricLabel(name)}${footnote(name)}`,
    formatMetricValue(name, score.mean),
    formatInterval(name, score),
    score.items.toLocaleString("en-US"),
  ]);
  return rows.length > 0 ? [{ table: [["", "Mean", "95% interval", itemsLabel], ...rows] }] : [];
}

/** Explanations printed after some verdicts. These verdicts are shown even when their count is 0. */
const VERDICT_HINTS: Record<string, string> = { unparsed: " (no answer found)", failed: " (left out of the scores)" };

export function formatVerdicts(verdicts: VerdictCounts): string {
  const shown = Object.entries(verdicts).filter(([name, count]) => count > 0 || name in VERDICT_HINTS);
  return shown
    .map(([name, count]) => `${count.toLocaleString("en-US")} ${name}${VERDICT_HINTS[name] ?? ""}`)
    .join(", ");
}

/** Lists the reasons why a run's scores do not cover its whole input, or are not of the requests intended. */
export function coverageNotes({ status, rows, answered_by = [] }: RunReport, failedSamples: number): Note[] {
  const unusable = rows.failed - failedSamples;
  return [
    status !== "finished" && "The run stopped early, so these are the figures of its beginning.",
    unusable > 0 && `${plural(unusable, "row")} of the input could not be used.`,
    ...[...new Set(answered_by.map(({ model }) => model))].map((model) => {
      const refused = findRefusedFields(answered_by, model).join(", ");
      return refused !== "" && `The server of ${model} refused our defaults for ${refused}, so they were left out.`;
    }),
  ];
}
