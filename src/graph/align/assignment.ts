import { munkres } from "munkres";

export interface Pair {
  row: number;
  column: number;
  worth: number;
}

/** The one-to-one choice among `pairs` with the greatest total of `bonus + worth`, by row. No term may be negative. */
export function bestMatching<Chosen extends Pair>(pairs: readonly Chosen[], bonus = 0): Chosen[] {
  const rows = new Map<number, number>();
  const columns = new Map<number, number>();
  for (const { row, column } of pairs) {
    if (!rows.has(row)) rows.set(row, rows.size);
    if (!columns.has(column)) columns.set(column, columns.size);
  }
  const byRow = (a: Pair, b: Pair): number => a.row - b.row;
  if (rows.size === pairs.length && columns.size === pairs.length) return pairs.toSorted(byRow);

  const costs = Array.from(rows, () => new Array<number>(columns.size).fill(0));
  const cells = new Array<Chosen | undefined>(rows.size * columns.size);
  for (const pair of pairs) {
    const row = rows.get(pair.row) as number;
    const column = columns.get(pair.column) as number;
    costs[row][column] = -(bonus + pair.worth);
    cells[row * columns.size + column] = pair;
  }
  return munkres(costs)
    .flatMap(([row, column]) => cells[row * columns.size + column] ?? [])
    .sort(byRow);
}
