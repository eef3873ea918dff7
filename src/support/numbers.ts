export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

export function round(value: number, digits: number): number {
  return Math.round(value * 10 ** digits) / 10 ** digits;
}

/** `part / whole`, rounded for a report, or null if `whole` is 0. */
export function ratio(part: number, whole: number, digits = 4): number | null {
  return whole === 0 ? null : round(part / whole, digits);
}

/** Counts by name. */
export type Tally = Record<string, number>;

export function count(tally: Tally, name: string, amount = 1): void {
  tally[name] = (tally[name] ?? 0) + amount;
}

/** Gives the median of a stream of numbers. Memory grows with the number of distinct values, not of rows. */
export class Histogram {
  private readonly counts = new Map<number, number>();
  private size = 0;

  add(value: number): void {
    this.counts.set(value, (this.counts.get(value) ?? 0) + 1);
    this.size++;
  }

  median(): number | null {
    let seen = 0;
    let lower: number | undefined;
    for (const [value, times] of [...this.counts].sort(([a], [b]) => a - b)) {
      seen += times;
      if (seen * 2 >= this.size) lower ??= value;
      if (seen * 2 > this.size) return round(((lower ?? value) + value) / 2, 4);
    }
    return null;
  }
}
