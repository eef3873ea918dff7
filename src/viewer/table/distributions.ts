import { setImmediate } from "node:timers/promises";
import type { Column, TableStats } from "../api.js";
import { computeHistogram } from "./histogram.js";
import type { RowIndex } from "./row-index.js";

export type Distributions = Pick<TableStats, "categories" | "histograms" | "filled">;

/** Yields to other requests between columns. `index` is a getter, because the index is reopened once it is complete. */
export async function computeDistributions(columns: readonly Column[], index: () => RowIndex): Promise<Distributions> {
  const found: Distributions = { categories: {}, histograms: {}, filled: [] };
  for (const { name, type, histogram: marks } of columns) {
    await setImmediate();
    if (type === "category") found.categories[name] = index().categories(name);
    const values = marks?.map(({ value }) => value);
    const histogram = values && computeHistogram(index().numbers(name), values);
    if (histogram) found.histograms[name] = histogram;
    if (index().isFilled(name)) found.filled.push(name);
  }
  return found;
}
