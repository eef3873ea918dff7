import { compareRuns } from "../../../evaluation/compare/compare-runs.js";
import { comparisonPage } from "../../../evaluation/compare/page.js";
import { pairItems } from "../../../evaluation/compare/pair-items.js";
import { readRun } from "../../../evaluation/compare/read-run.js";
import { ITEMS_FILE } from "../../../evaluation/items.js";
import { formatMetricLabel, formatMetricValue } from "../../../evaluation/metrics.js";
import type { Folder } from "../../folders/folder.js";
import type { PairedItem, ShownComparison } from "./details.js";
import { toPanels, toShownDifference } from "./scores.js";

const PAGE_SIZE = 50;

/** The data for the page that compares two evaluations: the score differences, and one page of paired items. */
export async function showComparison(
  folders: [Folder, Folder],
  wantedMetric: string | undefined,
  page: number,
): Promise<ShownComparison> {
  // `published` is called only as a check: it throws if the file is a symlink that leaves its folder.
  for (const folder of folders) folder.published(ITEMS_FILE);
  const comparison = await compareRuns({ a: folders[0].path, b: folders[1].path });
  const [a, b] = await Promise.all(folders.map(({ path }) => readRun(path)));
  // A `full_` metric is the KV cache's size without eviction, which is only a baseline.
  const names = Object.keys(comparison.scores).filter((name) => !name.startsWith("full_"));
  const name = names.find((each) => each === wantedMetric) ?? names[0];
  const numbers = new Map([a, b].flatMap(({ items }) => items.map((item, at) => [item, at + 1] as const)));
  const changes = pairItems(a.items, b.items)
    .filter((pair) => pair.every(({ scores }) => name in scores))
    .map((pair) => ({ pair, change: pair[1].scores[name] - pair[0].scores[name] }))
    .sort((first, second) => Math.abs(second.change) - Math.abs(first.change));
  const items = changes.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(
    ({ pair: [first, second], change }): PairedItem => ({
      id: first.id,
      question: first.question,
      numbers: [numbers.get(first) ?? 0, numbers.get(second) ?? 0],
      values: [formatMetricValue(name, first.scores[name]), formatMetricValue(name, second.scores[name])],
      change: formatMetricValue(name, change, true),
      sign: Math.sign(change),
    }),
  );
  const count = (sign: number): number => changes.filter(({ change }) => Math.sign(change) === sign).length;
  return {
    panels: toPanels(comparisonPage(comparison), () =>
      names.map((each) => toShownDifference(each, comparison.scores[each])),
    ),
    metric: { name, label: formatMetricLabel(name) },
    items,
    counts: { higher: count(1), lower: count(-1), same: count(0) },
    pageSize: PAGE_SIZE,
  };
}
