import { flagOf } from "../../support/options/declare.js";
import { excerpt, percent, plural } from "../../support/text.js";
import { countScored } from "../items.js";
import { formatInterval, formatMetricLabel, formatMetricValue, isHeadlineMetric, metricInfo } from "../metrics.js";
import { formatVerdicts, listSection, type Page, paragraph } from "../page.js";
import type { Difference, Flip } from "./pair-items.js";
import type { Comparison } from "./report.js";

const SHOWN_FLIPS = 10;

export function comparisonPage(comparison: Comparison): Page {
  const { a, b, shared_items: shared, settings, warnings } = comparison;
  // The `full_` metrics, which give the KV-cache use without eviction, are left out.
  const scores = Object.entries(comparison.scores).filter(([name]) => !name.startsWith("full_"));
  const rows = scores.map(([name, score]) => [
    formatMetricLabel(name),
    formatMetricValue(name, score.a),
    formatMetricValue(name, score.b),
    formatMetricValue(name, score.difference.mean, true),
    formatInterval(name, score.difference, true),
    score.difference.items.toLocaleString("en-US"),
    significantDirection(score),
  ]);
  const headline = scores.filter(([name]) => isHeadlineMetric(name));
  const departuresOnlyIn = (run: Comparison["a"], other: Comparison["a"], name: string): string[] =>
    run.departures.filter((line) => !other.departures.includes(line)).map((line) => `${name}: ${line}`);
  return [
    {
      text: `${plural(shared, "item")} in both runs.`,
      list: Object.entries({ A: a, B: b }).map(
        ([name, run]) =>
          `${name} is ${run.folder} (${run.model ?? "saved responses"}, ${plural(run.items, "item")}): ${formatVerdicts(run.verdicts)}`,
      ),
    },
    { table: [["", "A", "B", "B - A", "95% interval", "Items", ""], ...rows] },
    ...paragraph(headline.map(([name, score]) => describeDifference(name, score)).join(" ")),
    ...listSection("Warnings:", warnings),
    ...listSection("Only one run departs from the paper's protocol in these:", [
      ...departuresOnlyIn(a, b, "A"),
      ...departuresOnlyIn(b, a, "B"),
    ]),
    ...listSection("Settings that differ:", Object.entries(settings).map(describeSetting)),
  ];
}

/** Lists the items whose verdict flipped. Runs that only grade their samples have none. */
export function flipSections({ a, flips }: Comparison): Page {
  if (countScored(a.verdicts) === a.verdicts.graded) return [];
  return [
    ...flipTable("Right in B and wrong in A", flips.gained),
    ...flipTable("Right in A and wrong in B", flips.lost),
  ];
}

function describeSetting([name, { a, b }]: [string, Comparison["settings"][string]]): string {
  const format = (value: unknown): string =>
    value === null ? "not set" : excerpt(typeof value === "string" ? value : JSON.stringify(value), 50);
  return `${flagOf(name.replaceAll("_", "-"))}: ${format(a)} in A, ${format(b)} in B`;
}

/** Returns "higher" or "lower" where the interval of B minus A excludes 0, and otherwise "". */
function significantDirection({ difference: { low, high } }: Difference): string {
  return low !== null && low > 0 ? "higher" : high !== null && high < 0 ? "lower" : "";
}

function describeDifference(name: string, score: Difference): string {
  const { label } = metricInfo(name);
  if (score.difference.low === null) return `${label} has too few items for an interval.`;
  const direction = significantDirection(score);
  return direction ? `B's ${label} is ${direction}.` : `The difference in ${label} is within chance.`;
}

/** Tabulates "flips": items that one run mostly gets right and the other mostly gets wrong. */
function flipTable(title: string, flips: readonly Flip[]): Page {
  const more = flips.length > SHOWN_FLIPS ? ", of which --json lists all" : "";
  const rows = flips
    .slice(0, SHOWN_FLIPS)
    .map(({ id, question, a, b }) => [excerpt(id, 30), excerpt(question, 60), percent(a), percent(b)]);
  return [
    {
      text: `${title}, in most samples: ${plural(flips.length, "item")}${more}.`,
      table: rows.length > 0 ? [["Item", "Question", "A", "B"], ...rows] : undefined,
      textColumns: 2,
    },
  ];
}
