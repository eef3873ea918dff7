import type { ReviewCounts } from "../../datasets/review/review-filter.js";
import { describePlace } from "../../datasets/rows.js";
import type { Tally } from "../../support/numbers.js";
import { excerpt, plural } from "../../support/text.js";
import type { UsageReport, UsageTotals } from "../cost/usage.js";
import type { Progress } from "../output/progress.js";
import type { RowCounts, RowFailure } from "../output/row-ledger.js";

// Formats figures, tables and the common parts of a report for the terminal.

/** Adds thousands separators. */
export function number(value: number): string {
  return value.toLocaleString("en-US");
}

/** `scale` is the largest amount in a column, so that all its cells have the same digits. */
export function dollars(cost: number | null, scale: number | null = cost): string {
  if (cost === null) return "unknown";
  const digits = (scale ?? cost) < 1 ? 4 : 2;
  return `$${cost.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

/** The first `textColumns` are aligned left and the rest right. */
export function table(rows: string[][], textColumns = 1): string {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const padded = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  return rows.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}

const LINE_WIDTH = 110;

/** Wraps a paragraph, with `first` and `rest` as the indents. A word that is too long, such as a path, stays whole. */
export function wrapped(text: string, first = "", rest = first): string {
  const [opening, ...words] = text.split(" ");
  const lines = [first + opening];
  for (const word of words) {
    if (lines[lines.length - 1].length + 1 + word.length > LINE_WIDTH) lines.push(rest + word);
    else lines[lines.length - 1] += ` ${word}`;
  }
  return lines.join("\n");
}

export function progressLine(progress: Progress): string {
  const { done, total, rows_per_second: rate, seconds_left, cost_usd, training, workers, batch } = progress;
  const cost = cost_usd !== null && cost_usd > 0 && dollars(cost_usd);
  if (batch)
    return `batch round ${batch.round} | ${number(batch.done)}/${plural(batch.requests, "request")}${cost ? ` | ${cost}` : ""}`;
  const { stage, loss = null, reward = null, metrics = {} } = training ?? {};
  return [
    stage && `stage ${stage}`,
    total === null
      ? plural(done, training ? "step" : "row")
      : `${number(done)}/${progress.total_is_exact ? "" : "~"}${number(total)}`,
    rate >= 1 ? `${rate.toFixed(rate < 10 ? 1 : 0)}/s` : `${(rate * 60).toFixed(1)}/min`,
    seconds_left !== null && `${duration(seconds_left)} left`,
    cost,
    workers !== undefined && plural(workers, "worker"),
    reward !== null ? `reward ${reward.toFixed(3)}` : loss !== null && `loss ${loss.toFixed(4)}`,
    ...Object.entries(metrics).map(([label, value]) => `${label} ${value.toFixed(value < 10 ? 2 : 0)}`),
    !training && `${number(progress.failed)} failed`,
  ]
    .filter(Boolean)
    .join(" | ");
}

function duration(seconds: number): string {
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
}

export function tallyLine(tally: Tally): string {
  return Object.entries(tally)
    .map(([name, count]) => `${number(count)} ${name}`)
    .join(", ");
}

export function rowsLine({ read, written, skipped, failed }: RowCounts["rows"]): string {
  return `${plural(read, "row")} read: ${number(written)} written, ${number(skipped)} skipped, ${number(failed)} failed`;
}

function failureLine(failure: RowFailure): string {
  return `${describePlace(failure)} (${excerpt(failure.id)}): ${failure.message}`;
}

const SHOWN_FAILURES = 20;

/** The first few of `total` failures, indented. */
export function failureLines(failures: readonly RowFailure[], total: number): string[] {
  const shown = failures.slice(0, SHOWN_FAILURES).map((failure) => `  ${failureLine(failure)}`);
  const more = total - shown.length;
  const inJson = failures.length < total ? `the first ${number(failures.length)}` : "them all";
  return more > 0 ? [...shown, `  and ${number(more)} more; --json lists ${inJson}.`] : shown;
}

/** Skips by reason, and failures by cause with one example each. */
export function leftOutSections(counts: RowCounts, listedIn: string): (string | false)[] {
  const { rows, skipped_by_reason, failed_by_cause, failure_examples } = counts;
  const causes = failure_examples.map(
    (failure) => `  ${number(failed_by_cause[failure.cause])} ${failure.cause}, first at ${failureLine(failure)}`,
  );
  return [
    rows.skipped > 0 && `Skipped: ${tallyLine(skipped_by_reason)}.`,
    rows.failed > 0 && [`Failed (all are in ${listedIn}):`, ...causes].join("\n"),
  ];
}

export function usageTable(usage: UsageReport): string {
  const cells = (totals: UsageTotals): string[] => [
    ...[totals.calls, totals.prompt_tokens, totals.completion_tokens].map(number),
    dollars(totals.cost_usd, usage.cost_usd),
  ];
  const rows = usage.by_stage.map((stage) => [stage.stage, excerpt(stage.model, 30), ...cells(stage)]);
  const header = ["Stage", "Model", "Calls", "Prompt tokens", "Reply tokens", "Cost"];
  return [
    table([header, ...rows, ["total", "", ...cells(usage)]], 2),
    usage.cached_prompt_tokens > 0 &&
      `${number(usage.cached_prompt_tokens)} prompt tokens came from the provider's cache.`,
    usage.unusable_replies > 0 && `${number(usage.unusable_replies)} of the replies could not be used.`,
    usage.lost &&
      `The cost is an upper bound. ${dollars(usage.lost.cost_usd)} of it is the worst case of ${plural(usage.lost.calls, "call")} whose usage never came back.`,
    usage.cost_usd === null && "For a cost, give dollars per million tokens: --price INPUT,OUTPUT.",
  ]
    .filter(Boolean)
    .join("\n");
}

/** Gives three significant digits, since a cache may take anything from a few megabytes to a whole GPU. */
export function gigabytes(amount: number): string {
  return amount.toLocaleString("en-US", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
}

export function describeReview(counts: ReviewCounts): string {
  const { accepted, rejected, edited, edited_not_accepted: dropped = 0, unmatched } = counts;
  return [
    `Review: ${accepted} accepted, ${rejected} rejected, ${edited} edited.`,
    dropped > 0 &&
      `Left out by --accepted-only: ${plural(dropped, "row")} edited but not accepted. The viewer lists them under "edited".`,
    unmatched > 0 && `Not in this input: ${plural(unmatched, "reviewed row")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
