import { formatMetricValue, isQualityMetric, type Score } from "../../evaluation/metrics.js";
import { coverageNotes, formatVerdicts, listSection, type Page, scoreTable } from "../../evaluation/page.js";
import { sum } from "../../support/numbers.js";
import { percent, plural } from "../../support/text.js";
import { affectsMetric } from "../saga/eval/departures.js";
import { captionsPage } from "./captions/page.js";
import { breakdown, byLanguageName } from "./groups.js";
import type { DramaEvalReport } from "./report.js";

/** Lays out a report for the terminal, `results.md` and the viewer. */
export function dramaPage(report: DramaEvalReport): Page {
  if (report.caption_fields) return captionsPage(report);
  const { model, judges, questions, clips, verdicts, scores, departures, chance } = report;
  const footnote = (name: string): string => {
    const numbers = departures.flatMap((departure, at) => (affectsMetric(departure, name) ? [at + 1] : []));
    return numbers.length > 0 ? ` [${numbers.join(",")}]` : "";
  };
  const judgeNote = judges.length > 0 ? ` Judge: ${judges.join(", ")}.` : "";
  const failed = sum(Object.values(verdicts).map((counts) => counts.failed));
  const quality = Object.keys(scores).filter(isQualityMetric);
  const countQuestions = (group: Record<string, Score>): number =>
    (group.mc_at_1?.items ?? 0) + (group.oe_at_1?.items ?? 0);
  const cell = (name: string, value: number | undefined): string =>
    value === undefined ? "-" : formatMetricValue(name, value);
  const reference = report.published.map((row) => [
    row.model,
    ...(["mc_at_1", "mc_at_3", "oe_at_1", "oe_at_3"] as const).map((name) => cell(name, row[name])),
    ...[row.summary_deepseek, row.summary_gpt].map((grade) => cell("summary_grade", grade)),
  ]);
  return [
    {
      text: `${model ?? "Saved predictions"} on ${plural(questions, "question")} of ${plural(clips, "clip")}.${judgeNote}`,
      list: Object.entries(verdicts).map(([type, counts]) => `${type}: ${formatVerdicts(counts)}`),
    },
    ...scoreTable(scores, "Items", footnote),
    ...listSection(
      "This run departs from the paper's protocol:",
      departures.map(({ message }, at) => `[${at + 1}] ${message}`),
    ),
    ...breakdown("Task type", report.by_task_type, quality, countQuestions),
    ...breakdown("Language", byLanguageName(report.by_language), quality, countQuestions),
    ...listSection("Notes:", [
      ...coverageNotes(report, failed),
      chance !== null && `An option picked at random is right ${percent(chance)} of the time.`,
      ...report.notes,
      report.scorers?.graph_reward && `The graph reward is by ${report.scorers.graph_reward}.`,
    ]),
    {
      text: "For reference, SAGA's published figures on M-Drama:",
      table: [["", "MC@1", "MC@3", "OE@1", "OE@3", "Summary, DeepSeek", "Summary, GPT-5-mini"], ...reference],
    },
  ];
}
