import { seededRandom } from "./toy-model.js";

// Benchmarks with a known true score. A cluster has a difficulty, its items vary about it, and each item is sampled.

const logistic = (x) => 1 / (1 + Math.exp(-x));

/** `spread` and `within` are standard deviations of the log-odds, between clusters and between a cluster's items. */
export const DESIGNS = {
  "30 problems, 64 samples": { clusters: 30, sizes: [1], samples: 64, level: 1, spread: 3, within: 0 },
  "30 problems, 1 sample": { clusters: 30, sizes: [1], samples: 1, level: 0.5, spread: 3, within: 0 },
  "198 problems, 2 samples": { clusters: 198, sizes: [1], samples: 2, level: 0.5, spread: 2, within: 0 },
  "500 problems, 2 samples, 93% right": { clusters: 500, sizes: [1], samples: 2, level: 4, spread: 2, within: 0 },
  "20 clips of 1 to 12 questions": { clusters: 20, sizes: [1, 2, 3, 12], samples: 3, level: 0, spread: 1.5, within: 1 },
  "100 clips of 1 to 6 questions": { clusters: 100, sizes: [1, 2, 6], samples: 3, level: -1, spread: 1.5, within: 1 },
  "1,036 clips of 1 to 3 questions": { clusters: 1036, sizes: [1, 2, 3], samples: 3, level: 1, spread: 1.5, within: 1 },
};

/** The second model is a little better, and differs from the first by cluster. */
const SECOND = { gain: 0.4, spread: 0.7 };

function trueScore(level, deviation) {
  const grid = Array.from({ length: 1601 }, (_, at) => at / 100 - 8);
  return grid.reduce((total, z) => total + logistic(level + deviation * z) * Math.exp((-z * z) / 2), 0) / 250.6628;
}

/** The share of runs in which each interval holds the truth. `naive` takes every sample to be independent. */
export function coverage(design, { meanInterval, differenceInterval }, runs, seed = 1) {
  const { clusters, sizes, samples, level, spread, within } = design;
  const random = seededRandom(seed);
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const sampled = (odds) => Array.from({ length: samples }).filter(() => random() < logistic(odds)).length / samples;
  const truth = trueScore(level, Math.hypot(spread, within));
  const gain = trueScore(level + SECOND.gain, Math.hypot(spread, within, SECOND.spread)) - truth;
  const hits = { score: 0, difference: 0, naive: 0 };
  for (let run = 0; run < runs; run++) {
    const [first, differences] = [[], []];
    for (let cluster = 0; cluster < clusters; cluster++) {
      const [difficulty, change] = [level + spread * normal(), SECOND.gain + SECOND.spread * normal()];
      for (let left = sizes[Math.floor(random() * sizes.length)]; left > 0; left--) {
        const odds = difficulty + within * normal();
        const value = sampled(odds);
        first.push({ cluster, value });
        differences.push({ cluster, value: sampled(odds + change) - value });
      }
    }
    const holds = ({ bounds: [low, high] }, value) => Number(low <= value && value <= high);
    const score = meanInterval(first, [0, 1]);
    hits.score += holds(score, truth);
    hits.difference += holds(differenceInterval(differences, [0, 1]), gain);
    const error = Math.sqrt((score.mean * (1 - score.mean)) / (first.length * samples));
    hits.naive += Number(Math.abs(score.mean - truth) <= 1.96 * error);
  }
  return Object.fromEntries(Object.entries(hits).map(([name, count]) => [name, count / runs]));
}
