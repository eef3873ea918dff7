import { formatMetricValue, isQualityMetric, metricInfo, type Score } from "../../evaluation/metrics.js";
import { coverageNotes, formatVerdicts, listSection, type Page, scoreTable } from "../../evaluation/page.js";
import { sum } from "../../support/numbers.js";
import { excerpt, percent, plural } from "../../support/text.js";
import { affectsMetric } from "../saga/eval/departures.js";
import type { DramaEvalReport } from "./report.js";

const MAX_GROUPS = 40;
const LANGUAGE_NAMES: Record<string, string> = { en: "English", zh: "Chinese" };

/** Lays out a report for the terminal, `results.md` and the viewer. */
export function dramaPage(report: DramaEvalReport): Page {
  const { model, judges, questions, clips, verdicts, scores, departures, chance } = report;
  const footnote = (name: string): string => {
    const numbers = departures.flatMap((departure, at) => (affectsMetric(departure, name) ? [at + 1] : []));
    return numbers.length > 0 ? ` [${numbers.join(",")}]` : "";
  };
  const judgeNote = judges.length > 0 ? ` Judge: ${judges.join(", ")}.` : "";
  const failed = sum(Object.values(verdicts).map((counts) => counts.failed));
  const quality = Object.keys(scores).filter(isQualityMetric);
  const languages = Object.entries(report.by_language).map(([code, group]) => [LANGUAGE_NAMES[code], group]);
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
    ...breakdown("Task type", report.by_task_type, quality),
    ...breakdown("Language", Object.fromEntries(languages), quality),
    ...listSection("Notes:", [
      ...coverageNotes(report, failed),
      chance !== null && `An option picked at random is right ${percent(chance)} of the time.`,
      ...report.notes,
    ]),
    {
      text: "For reference, SAGA's published figures on M-Drama:",
      table: [["", "MC@1", "MC@3", "OE@1", "OE@3", "Summary, DeepSeek", "Summary, GPT-5-mini"], ...reference],
    },
  ];
}

/** Tabulates scores by group. With a single group it returns nothing, as that would repeat the main table. */
function breakdown(title: string, byGroup: Record<string, Record<string, Score>>, metrics: string[]): Page {
  const groups = Object.entries(byGroup);
  const names = metrics.filter((name) => groups.some(([, scores]) => name in scores));
  if (groups.length < 2 || names.length === 0) return [];
  const cell = (name: string, score: Score | undefined): string => {
    if (!score) return "-";
    const { mean, low, high } = score;
    return low === null || high === null
      ? formatMetricValue(name, mean)
      : `${formatMetricValue(name, mean)} (${formatMetricValue(name, low)}-${formatMetricValue(name, high)})`;
  };
  const countQuestions = (scores: Record<string, Score>): number =>
    (scores.mc_at_1?.items ?? 0) + (scores.oe_at_1?.items ?? 0);
  const rows = groups
    .slice(0, MAX_GROUPS)
    .map(([group, scores]) => [
      excerpt(group, 50),
      countQuestions(scores).toLocaleString("en-US"),
      ...names.map((name) => cell(name, scores[name])),
    ]);
  const more = groups.length > MAX_GROUPS ? ` the first ${MAX_GROUPS} of ${groups.length}. report.json has all.` : "";
  return [
    {
      text: `By ${title.toLowerCase()}, with 95% intervals:${more}`,
      table: [[title, "Scored", ...names.map((name) => metricInfo(name).label)], ...rows],
    },
  ];
}
