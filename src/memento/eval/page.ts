import {
  formatInterval,
  formatMetricLabel,
  formatMetricValue,
  isQualityMetric,
  type Score,
} from "../../evaluation/metrics.js";
import { coverageNotes, formatVerdicts, listSection, type Page, paragraph, scoreTable } from "../../evaluation/page.js";
import { sum } from "../../support/numbers.js";
import { excerpt, plural } from "../../support/text.js";
import { describeEviction, engineLabel } from "../decode/decoder-info.js";
import type { MementoEvalReport } from "./report.js";

/** Lays out a report for the terminal, `results.md` and the viewer. */
export function mementoPage(report: MementoEvalReport): Page {
  const { model, problems, samples_per_problem: samples, verdicts, cache, departures, published } = report;
  const models = Object.entries(report.by_model ?? {});
  const total = sum(Object.values(verdicts));
  const unusable = report.rows.failed - verdicts.failed;
  const leftOut = unusable > 0 ? ` Another ${plural(unusable, "row")} could not be used.` : "";
  const modelLabel = model ?? (models.length > 0 ? `${plural(models.length, "model")}, pooled,` : "Saved responses");
  const size =
    total === problems * samples ? `${plural(samples, "sample")} of each` : `${plural(total, "sample")} in all`;
  const evicts = cache !== null && (cache.peak_ratio > 1 || cache.area_ratio > 1);
  const scores = Object.entries(report.scores).filter(([name]) => evicts || !name.startsWith("full_"));
  const itemCountsDiffer = scores.some(
    ([name, { items }]) => isQualityMetric(name) && items < (report.scores.pass_at_1?.items ?? 0),
  );
  const footnote = (name: string): string => (departures.length > 0 && isQualityMetric(name) ? " *" : "");
  const formatGbAsTokens = (gigabytes: number, scale = 1): string =>
    formatMetricValue("tokens", Number(((gigabytes * 1e9 * scale) / published.bytes_per_token).toPrecision(3)));
  const paperRows = published.models.map(({ model, pass_at_1, peak_gb, area_gb_ktok }) => [
    model,
    formatMetricValue("pass_at_1", pass_at_1),
    formatGbAsTokens(peak_gb),
    formatGbAsTokens(area_gb_ktok, 1000),
    peak_gb.toFixed(2),
  ]);
  return [
    ...paragraph(`${modelLabel} on ${plural(problems, "problem")}, ${size}: ${formatVerdicts(verdicts)}.${leftOut}`),
    ...(report.engines ?? []).flatMap(({ engine, device, dtype, eviction, samples }) =>
      paragraph(
        `${plural(samples, "sample")} from ${engineLabel(engine)} on ${device}${dtype ? `, in ${dtype}` : ""}. Eviction: ${describeEviction(eviction)}.`,
      ),
    ),
    ...scoreTable(Object.fromEntries(scores), "Problems", footnote),
    ...modelTable(models),
    ...paragraph(
      evicts &&
        `Eviction makes the peak ${cache.peak_ratio.toFixed(2)} times smaller and the area ${cache.area_ratio.toFixed(2)} (${cache.source}). The peak is in tokens, and the area is their sum over the steps.`,
    ),
    ...listSection("* This run departs from the paper's protocol:", departures),
    ...listSection("Notes:", [
      ...coverageNotes(report, report.rows.failed),
      itemCountsDiffer &&
        "A k counts only the problems with that many samples, so the rows are not of the same problems.",
      ...report.notes,
    ]),
    {
      text: "For reference, the Memento paper's Qwen3-8B on AIME 2026:",
      table: [["", "pass@1 %", "Peak cache", "Cache area", "Peak GB"], ...paperRows],
    },
  ];
}

function modelTable(models: [string, Record<string, Score>][]): Page {
  const rows = models.flatMap(([model, scores]) =>
    Object.entries(scores)
      .filter(([name]) => isQualityMetric(name))
      .map(([name, score]) => [
        excerpt(model, 50),
        formatMetricLabel(name),
        formatMetricValue(name, score.mean),
        formatInterval(name, score),
        String(score.items),
      ]),
  );
  const header = ["Model", "", "Mean", "95% interval", "Problems"];
  return rows.length > 0 ? [{ text: "Each model alone:", table: [header, ...rows], textColumns: 2 }] : [];
}
