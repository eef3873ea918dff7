import { munkres } from "munkres";

/** A possible match between a reference item (`row`) and a candidate item (`column`). */
export interface Pair {
  row: number;
  column: number;
  weight: number;
}

/**
 * Maximum-weight one-to-one matching (the Hungarian algorithm), sorted by row. Each pair counts `bonus + weight`, which
 * must not be negative.
 */
export function bestMatching<Chosen extends Pair>(pairs: readonly Chosen[], bonus = 0): Chosen[] {
  const byRow = (a: Pair, b: Pair): number => a.row - b.row;
  // Fast path: usually no two rows prefer the same column.
  const bestByRow = new Map<number, Chosen>();
  for (const pair of pairs)
    if (pair.weight > (bestByRow.get(pair.row)?.weight ?? Number.NEGATIVE_INFINITY)) bestByRow.set(pair.row, pair);
  const best = [...bestByRow.values()];
  if (new Set(best.map(({ column }) => column)).size === best.length) return best.sort(byRow);

  const rows = new Map<number, number>();
  const columns = new Map<number, number>();
  for (const { row, column } of pairs) {
    if (!rows.has(row)) rows.set(row, rows.size);
    if (!columns.has(column)) columns.set(column, columns.size);
  }
  const costs = Array.from(rows, () => new Array<number>(columns.size).fill(0));
  const cells = new Array<Chosen | undefined>(rows.size * columns.size);
  for (const pair of pairs) {
    const row = rows.get(pair.row) as number;
    const column = columns.get(pair.column) as number;
    costs[row][column] = -(bonus + pair.weight);
    cells[row * columns.size + column] = pair;
  }
  return munkres(costs)
    .flatMap(([row, column]) => cells[row * columns.size + column] ?? [])
    .sort(byRow);
}
