// How often the 95% intervals hold the true score, beside intervals that take every sample to be independent.
// Usage: node bench/intervals.js [SEED]
import * as intervals from "../dist/evaluation/statistics/intervals.js";
import { coverage, DESIGNS } from "../test/support/clustered.js";

const seed = Number(process.argv[2] ?? 2026);
const rows = Object.entries(DESIGNS).map(([name, design]) => [name, coverage(design, intervals, 10_000, seed)]);
console.table(Object.fromEntries(rows));
