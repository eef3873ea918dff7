import { markdownTable, markdownText } from "../datasets/card.js";
import type { RunReport } from "../jobs/job.js";
import { refusedFields } from "../jobs/servers/answered-by.js";
import { plural } from "../support/text.js";
import type { Verdicts } from "./items.js";
import { type Score, showInterval, showLabel, showValue } from "./metrics.js";

/** Results as they are shown, in a terminal and in Markdown alike. */
export type Page = Section[];

export interface Section {
  /** A paragraph, or the heading of the rest. */
  text?: string;
  /** Its first row is the head. The first `textColumns` hold words; one by default. */
  table?: string[][];
  textColumns?: number;
  list?: string[];
}

export function markdownOf(title: string, page: Page): string {
  const parts = page.flatMap(({ text, table, list }) => [
    text && markdownText(text),
    table && markdownTable(table),
    list?.map((line) => `- ${markdownText(line)}`).join("\n"),
  ]);
  const whole = [`# ${markdownText(title)}`, ...parts.filter(Boolean)].join("\n\n");
  // Problems are full of dollar signs, which GitHub would set as maths.
  return `${whole.replace(/[$~]/g, "\\$&").replace(/[^\P{Cc}\n]/gu, "")}\n`;
}

/** A section that is there only if it has lines. */
export function listSection(text: string, list: readonly string[]): Page {
  return list.length > 0 ? [{ text, list: [...list] }] : [];
}

/** `marks` gives what stands beside a score. */
export function scoreTable(
  scores: Record<string, Score>,
  items: string,
  marks: (name: string) => string = () => "",
): Page {
  const rows = Object.entries(scores).map(([name, score]) => [
    `${showLabel(name)}${marks(name)}`,
    ...[showValue(name, score.mean), showInterval(name, score), score.items.toLocaleString("en-US")],
  ]);
  return rows.length > 0 ? [{ table: [["", "Mean", "95% interval", items], ...rows] }] : [];
}

export function formatVerdicts(verdicts: Verdicts): string {
  const names = { ...verdicts, unparsed: "unparsed (no answer found)", failed: "failed (left out of the scores)" };
  const shown = Object.entries(verdicts).filter(([name, count]) => count > 0 || ["unparsed", "failed"].includes(name));
  const word = (name: string): string => (name === "unparsed" || name === "failed" ? names[name] : name);
  return shown.map(([name, count]) => `${count.toLocaleString("en-US")} ${word(name)}`).join(", ");
}

/** What keeps a run's figures from covering its whole input, or from being of the requests that were meant. */
export function coverageNotes(
  { status, rows, answered_by = [] }: RunReport,
  { failed }: Pick<Verdicts, "failed">,
): string[] {
  const unread = rows.failed - failed;
  return [
    ...(status === "finished" ? [] : ["The run stopped early, so these are the figures of its beginning."]),
    ...(unread > 0 ? [`${plural(unread, "row")} of the input could not be used.`] : []),
    ...[...new Set(answered_by.map(({ model }) => model))].flatMap((model) => {
      const refused = refusedFields(answered_by, model);
      return refused.length > 0
        ? [`The server of ${model} refused our defaults for ${refused.join(", ")}, so they were left out.`]
        : [];
    }),
  ];
}
