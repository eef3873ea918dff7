import { excerpt, percent } from "../../support/text.js";
import type { MementoStatistics } from "./statistics.js";

/** Figures from the OpenMementos card and the Memento paper. A memento is the summary of one block of reasoning. */
export const PUBLISHED = {
  rows: 228_557,
  sentences_per_row: 187,
  mean_block_tokens: 1150,
  mean_memento_tokens: 194,
  block_tokens_per_row: 10_900,
  memento_tokens_per_row: 1850,
  judged_8_or_better: 0.92,
  by_domain: {
    math: { median_blocks: 9, median_block_chars: 3800, median_ratio: 0.16 },
    code: { median_blocks: 9, median_ratio: 0.18 },
    science: { median_blocks: 7, median_block_chars: 2300, median_ratio: 0.23 },
  } as Record<string, { median_blocks: number; median_block_chars?: number; median_ratio: number }>,
};

const whole = (value: number | null | undefined): string =>
  value == null ? "-" : Math.round(value).toLocaleString("en-US");
const decimal = (value: number | null | undefined): string => value?.toFixed(2) ?? "-";

/** A dataset's statistics beside the published ones, as table cells with a header row. */
export function statisticsTable(own: MementoStatistics): string[][] {
  const comparisonRow = (label: string, key: Exclude<keyof typeof PUBLISHED, "by_domain">): string[] => {
    return [label, whole(own[key]), whole(PUBLISHED[key])];
  };
  return [
    ["", "This dataset", "OpenMementos"],
    comparisonRow("Rows", "rows"),
    comparisonRow("Sentences per trace", "sentences_per_row"),
    ["Median blocks per trace", whole(own.median_blocks), "7 to 9"],
    ["Median block, characters", whole(own.median_block_chars), "2,300 to 3,800"],
    ["Median memento, characters", whole(own.median_memento_chars), "509 to 603"],
    ["Median memento/block ratio", decimal(own.median_ratio), "0.16 to 0.23"],
    comparisonRow("Mean block, tokens", "mean_block_tokens"),
    comparisonRow("Mean memento, tokens", "mean_memento_tokens"),
    comparisonRow("Block tokens per trace", "block_tokens_per_row"),
    comparisonRow("Memento tokens per trace", "memento_tokens_per_row"),
    ["Judged 8/10 or better", percent(own.judged_8_or_better), percent(PUBLISHED.judged_8_or_better)],
    ["Reused numbers kept", percent(own.reused_numbers_kept), "-"],
    ["Reused facts kept", percent(own.reused_facts_kept), "-"],
    ["Mementos with an invented number", percent(own.mementos_with_invented_numbers), "-"],
  ];
}

/** Medians for each domain, with the published one in brackets where there is one. */
export function domainTable({ by_domain }: MementoStatistics): string[][] {
  const rows = Object.entries(by_domain).map(([name, own]) => {
    const published = Object.hasOwn(PUBLISHED.by_domain, name) ? PUBLISHED.by_domain[name] : undefined;
    const beside = (key: "median_blocks" | "median_block_chars" | "median_ratio", show: typeof whole): string =>
      published?.[key] === undefined ? show(own[key]) : `${show(own[key])} (${show(published[key])})`;
    const counts = [beside("median_blocks", whole), beside("median_block_chars", whole)];
    return [excerpt(name, 30), whole(own.rows), ...counts, beside("median_ratio", decimal)];
  });
  return [["Domain (OpenMementos)", "Rows", "Median blocks", "Median characters", "Median ratio"], ...rows];
}
