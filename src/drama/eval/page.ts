import { isQuality, metricOf, type Score, showValue } from "../../evaluation/metrics.js";
import { coverageNotes, formatVerdicts, listSection, type Page, scoreTable } from "../../evaluation/page.js";
import { sum } from "../../support/numbers.js";
import { excerpt, percent, plural } from "../../support/text.js";
import { affectsMetric } from "./protocol.js";
import type { DramaEvalReport } from "./report.js";

const MOST_GROUPS = 40;
const LANGUAGE_NAMES: Record<string, string> = { en: "English", zh: "Chinese" };

export function dramaPage(report: DramaEvalReport): Page {
  const { model, judges, questions, clips, verdicts, scores, departures, chance } = report;
  const marks = (name: string): string => {
    const numbers = departures.flatMap((departure, at) => (affectsMetric(departure, name) ? [at + 1] : []));
    return numbers.length > 0 ? ` [${numbers.join(",")}]` : "";
  };
  const judged = judges.length > 0 ? ` Judge: ${judges.join(", ")}.` : "";
  const failed = sum(Object.values(verdicts).map((counts) => counts.failed));
  const quality = Object.keys(scores).filter(isQuality);
  const languages = Object.entries(report.by_language).map(([code, own]): [string, typeof own] => [
    LANGUAGE_NAMES[code],
    own,
  ]);
  const cell = (name: string, value: number | undefined): string =>
    value === undefined ? "-" : showValue(name, value);
  const reference = report.published.map((row) => [
    row.model,
    ...(["mc_at_1", "mc_at_3", "oe_at_1", "oe_at_3"] as const).map((name) => cell(name, row[name])),
    ...[row.summary_deepseek, row.summary_gpt].map((grade) => cell("summary_grade", grade)),
  ]);
  return [
    {
      text: `${model ?? "Saved predictions"} on ${plural(questions, "question")} of ${plural(clips, "clip")}.${judged}`,
      list: Object.entries(verdicts).map(([type, counts]) => `${type}: ${formatVerdicts(counts)}`),
    },
    ...scoreTable(scores, "Items", marks),
    ...listSection(
      "This run departs from the paper's protocol:",
      departures.map(({ message }, at) => `[${at + 1}] ${message}`),
    ),
    ...breakdown("Task type", Object.entries(report.by_task_type), quality),
    ...breakdown("Language", languages, quality),
    ...listSection("Notes:", [
      ...coverageNotes(report, { failed }),
      ...(chance === null ? [] : [`An option picked at random is right ${percent(chance)} of the time.`]),
      ...report.notes,
    ]),
    {
      text: "For reference, SAGA's published figures on M-Drama:",
      table: [["", "MC@1", "MC@3", "OE@1", "OE@3", "Summary, DeepSeek", "Summary, GPT-5-mini"], ...reference],
    },
  ];
}

/** One group would only repeat the whole. */
function breakdown(title: string, groups: [string, Record<string, Score>][], metrics: readonly string[]): Page {
  const names = metrics.filter((name) => groups.some(([, scores]) => name in scores));
  if (groups.length < 2 || names.length === 0) return [];
  const cell = (name: string, score: Score | undefined): string => {
    if (!score) return "-";
    const { mean, low, high } = score;
    return low === null || high === null
      ? showValue(name, mean)
      : `${showValue(name, mean)} (${showValue(name, low)}-${showValue(name, high)})`;
  };
  const size = (scores: Record<string, Score>): number => (scores.mc_at_1?.items ?? 0) + (scores.oe_at_1?.items ?? 0);
  const rows = groups
    .slice(0, MOST_GROUPS)
    .map(([group, scores]) => [
      excerpt(group, 50),
      size(scores).toLocaleString("en-US"),
      ...names.map((name) => cell(name, scores[name])),
    ]);
  const more = groups.length > MOST_GROUPS ? ` the first ${MOST_GROUPS} of ${groups.length}. report.json has all.` : "";
  return [
    {
      text: `By ${title.toLowerCase()}, with 95% intervals:${more}`,
      table: [[title, "Scored", ...names.map((name) => metricOf(name).label)], ...rows],
    },
  ];
}
