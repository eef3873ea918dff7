// Exact segmentation by sentence count, beside the additive dynamic programme that the original uses.
import fc from "fast-check";
import { segment } from "../dist/index.js";

const FAMILIES = {
  skewed: (unit) => [0.5, 0.78, 0.94].filter((edge) => unit > edge).length,
  uniform: (unit) => Math.floor(unit * 4),
  continuous: (unit) => 3 * unit ** 2,
  "all 1": () => 1,
};

function inputOf(count, family, seed) {
  const units = fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 3 * count }).map((value) => (value + 0.5) / 1e6);
  const normal = (index) => Math.sqrt(-2 * Math.log(units[index])) * Math.cos(2 * Math.PI * units[count + index]);
  const tokens = Array.from({ length: count }, (_, index) => Math.ceil(Math.exp(3.7 + 0.8 * normal(index))));
  return { tokens, scores: units.slice(2 * count + 1).map(FAMILIES[family]) };
}

/** One candidate for each prefix and block count: cubic, and not always optimal. */
function baseline({ tokens, scores }) {
  const prefix = [0];
  for (const size of tokens) prefix.push(prefix.at(-1) + size);
  let layer = [{ sum: 0, squares: 0 }];
  let best = 0;
  for (let count = 1; count * 200 <= prefix.at(-1); count++) {
    const previous = layer;
    layer = prefix.map((total, end) => {
      let winner;
      for (let start = 0; start < end && total - prefix[start] >= 200; start++) {
        if (!previous[start]) continue;
        const sum = previous[start].sum + (start > 0 ? scores[start - 1] : 0);
        const squares = previous[start].squares + (total - prefix[start]) ** 2;
        const value = sum / count - (0.5 * Math.sqrt(Math.max(0, count * squares - total ** 2))) / total;
        if (!winner || value > winner.value) winner = { sum, squares, value };
      }
      return winner;
    });
    best = Math.max(best, layer.at(-1)?.value ?? 0);
  }
  return best;
}

function milliseconds(work) {
  const start = performance.now();
  work();
  return Number((performance.now() - start).toFixed(1));
}

const cold = inputOf(2000, "skewed", 0);
console.log(`First call of the process, 2,000 sentences: ${milliseconds(() => segment(cold))} ms`);
const results = {};
for (const family of Object.keys(FAMILIES)) {
  const times = (count, extra) =>
    [1, 2, 3, 4, 5]
      .map((seed) => ({ ...inputOf(count, family, seed), ...extra }))
      .map((input) => milliseconds(() => segment(input)))
      .sort((a, b) => a - b);
  const [paper, input] = [times(2000), inputOf(2000, family, 1)];
  results[family] = {
    200: times(200)[2],
    "2,000": paper[2],
    "2,000, slowest": paper[4],
    "2,000, bounded mean": times(2000, { meanTokens: [400, 2000] })[2],
    "20,000": times(20_000)[2],
    "baseline, 2,000": milliseconds(() => baseline(input)),
  };
}
console.log("Milliseconds, median of five seeds");
console.table(results);
