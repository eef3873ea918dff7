import { setImmediate } from "node:timers/promises";
import type { Column, TableFacts } from "../api.js";
import { histogramOf } from "./histogram.js";
import type { RowIndex } from "./row-index.js";

export type Distributions = Pick<TableFacts, "categories" | "histograms" | "filled">;

/** Yields to other requests between columns. `index` is a getter, because the index is reopened once it is complete. */
export async function distributionsOf(columns: readonly Column[], index: () => RowIndex): Promise<Distributions> {
  const found: Distributions = { categories: {}, histograms: {}, filled: [] };
  for (const { name, type, histogram: marks } of columns) {
    await setImmediate();
    if (type === "category") found.categories[name] = index().categories(name);
    const values = marks?.map(({ value }) => value);
    const histogram = values && histogramOf(index().numbers(name), values);
    if (histogram) found.histograms[name] = histogram;
    if (index().isFilled(name)) found.filled.push(name);
  }
  return found;
}
