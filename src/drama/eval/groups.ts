import type { Item } from "../../evaluation/items.js";
import { formatMetricValue, metricInfo, type Score } from "../../evaluation/metrics.js";
import type { Page } from "../../evaluation/page.js";
import { excerpt } from "../../support/text.js";

const MAX_GROUPS = 40;
const LANGUAGE_NAMES: Record<string, string> = { en: "English", zh: "Chinese" };

/** Groups items by name and summarises each group, in order of name. Items with no name are left out. */
export function summariseGroups<Result>(
  items: readonly Item[],
  nameOf: (item: Item) => string | null | undefined,
  summarise: (items: Item[]) => Result,
): Record<string, Result> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const name = nameOf(item);
    if (name) (groups.get(name) ?? groups.set(name, []).get(name))?.push(item);
  }
  return Object.fromEntries(
    [...groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, members]) => [name, summarise(members)]),
  );
}

/** Tabulates scores by group. With a single group it returns nothing, as that would repeat the main table. */
export function breakdown(
  title: string,
  byGroup: Record<string, Record<string, Score>>,
  metrics: string[],
  countScored: (scores: Record<string, Score>) => number,
): Page {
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
  const rows = groups
    .slice(0, MAX_GROUPS)
    .map(([group, scores]) => [
      excerpt(group, 50),
      countScored(scores).toLocaleString("en-US"),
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

export function byLanguageName<Group>(byCode: Record<string, Group>): Record<string, Group> {
  return Object.fromEntries(Object.entries(byCode).map(([code, group]) => [LANGUAGE_NAMES[code], group]));
}
