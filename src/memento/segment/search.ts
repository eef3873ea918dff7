import { additivePass, type Edges, type Prices, splice, type Trace } from "./additive-pass.js";

const TOLERANCE = 1e-10;

/** What one pass proves for every block count: the score total is at most a line in the size deviation. */
interface Bound extends Prices {
  value: number;
}

interface Corner {
  objective: number;
  deviation: number;
  steepest: number;
}

/**
 * Finds the partition with the best `S / K - lambda * CV`, exactly. For a fixed K the objective is convex in the
 * score total S and the squared deviation D, so it peaks at a corner of any polygon that holds all (S, D). Each
 * additive pass adds a side to the polygon of every K, until no corner is above the best partition seen.
 */
export class Search {
  best: { edges: Edges; objective: number; meanScore: number };
  private readonly total: number;
  /** Ordered by falling `mu`. */
  private readonly bounds: Bound[] = [];
  /** topScores[k] is the sum of the k highest scores. */
  private readonly topScores: Float64Array;

  constructor(
    private readonly trace: Trace,
    private readonly lambda: number,
    /** The partitions with the fewest and the most blocks that keep the limits. */
    private readonly extremes: [Edges, Edges],
    private readonly counts: [number, number],
  ) {
    this.total = trace.prefix[trace.prefix.length - 1];
    const ranked = Float64Array.from(trace.scores).sort().reverse();
    this.topScores = new Float64Array(ranked.length + 1);
    for (const [rank, score] of ranked.entries()) this.topScores[rank + 1] = this.topScores[rank] + score;
    this.best = { edges: [], objective: Number.NEGATIVE_INFINITY, meanScore: 1 };
    for (const edges of extremes) this.consider(edges);
  }

  /** Visits block counts coarse to fine, so that a good answer turns up early and rules out the rest. */
  run(): void {
    const [fewest, most] = this.counts;
    for (let stride = 2 ** Math.floor(Math.log2(most)); stride >= 1; stride /= 2) {
      for (let count = stride; count <= most; count += 2 * stride) if (count >= fewest) this.settle(count);
    }
  }

  private settle(count: number): void {
    if (this.extremes[0].length === 2 && count === 1) return;
    if (this.topScores[count - 1] / count <= this.best.objective + TOLERANCE) return;
    const tried = new Set<number>();
    for (let corner = this.highestCorner(count); corner.objective > this.best.objective + TOLERANCE; ) {
      const slope = (cv: number): number => (this.lambda * count ** 2) / (2 * cv * this.total ** 2);
      const level =
        corner.deviation > 0 ? slope(this.cv(count, corner.deviation)) : Math.max(slope(0.25), 4 * corner.steepest);
      const mu = this.total === 0 ? 0 : level;
      // Only rounding can bring the same corner back, and then it is within rounding of the best.
      if (tried.has(mu)) return;
      tried.add(mu);
      this.tighten(count, mu, corner);
      corner = this.highestCorner(count);
    }
  }

  /** Searches for the price per block at which a pass gives `count` blocks. */
  private tighten(count: number, mu: number, corner: Corner): void {
    const centre = this.total / count;
    const gain = (edges: Edges): number => this.scoreTotal(edges) - mu * this.squares(edges, centre);
    let [fewer, more] = this.extremes;
    let nu = this.best.meanScore;
    for (let bracketed = false; ; bracketed = true) {
      const { value, edges } = additivePass(this.trace, { mu, centre, nu });
      const bound = { mu, centre, nu, value };
      this.bounds.splice(this.bounds.findLastIndex((other) => other.mu >= mu) + 1, 0, bound);
      this.consider(edges);
      const found = edges.length - 1;
      const ceiling = this.objective(count, this.intercept(bound, count) + mu * corner.deviation, corner.deviation);
      if (found === count || ceiling <= this.best.objective + TOLERANCE) return;

      const tie = gain(fewer) - nu * (fewer.length - 1);
      const isTie = bracketed && value <= tie + 1e-12 * (1 + Math.abs(tie) + Math.abs(nu) * count);
      const isRepeat = bracketed && (edges.length < fewer.length || edges.length > more.length);
      if (isTie || isRepeat) {
        this.consider(splice(fewer, more, count));
        return;
      }
      if (found < count) fewer = edges;
      else more = edges;
      nu = (gain(more) - gain(fewer)) / (more.length - fewer.length);
    }
  }

  /** The best objective under the lower envelope of all known lines, which is at D = 0 or at a bend. */
  private highestCorner(count: number): Corner {
    const envelope: { slope: number; intercept: number; from: number }[] = [];
    const add = (slope: number, intercept: number): void => {
      let from = 0;
      for (let last = envelope.at(-1); last; last = envelope.at(-1)) {
        if (last.slope === slope && last.intercept <= intercept) return;
        from = last.slope === slope ? 0 : (intercept - last.intercept) / (last.slope - slope);
        if (from > last.from) break;
        envelope.pop();
        from = 0;
      }
      envelope.push({ slope, intercept, from });
    };
    for (const bound of this.bounds) add(bound.mu, this.intercept(bound, count));
    add(0, this.topScores[count - 1]);

    const highest = { objective: Number.NEGATIVE_INFINITY, deviation: 0, steepest: envelope[0].slope };
    for (const { slope, intercept, from } of envelope) {
      const objective = this.objective(count, intercept + slope * from, from);
      if (objective > highest.objective) Object.assign(highest, { objective, deviation: from });
    }
    return highest;
  }

  private intercept({ value, nu, mu, centre }: Bound, count: number): number {
    return value + nu * count + mu * count * (this.total / count - centre) ** 2;
  }

  private consider(edges: Edges): void {
    const count = edges.length - 1;
    if (count < this.counts[0] || count > this.counts[1]) return;
    const scoreTotal = this.scoreTotal(edges);
    const objective = this.objective(count, scoreTotal, this.squares(edges, this.total / count));
    if (objective > this.best.objective)
      this.best = { edges, objective, meanScore: scoreTotal / Math.max(1, count - 1) };
  }

  private objective(count: number, scoreTotal: number, deviation: number): number {
    return scoreTotal / count - this.lambda * this.cv(count, deviation);
  }

  private cv(count: number, deviation: number): number {
    return this.total === 0 ? 0 : Math.sqrt(count * deviation) / this.total;
  }

  private scoreTotal(edges: Edges): number {
    let total = 0;
    for (let index = 1; index < edges.length - 1; index++) total += this.trace.scores[edges[index] - 1];
    return total;
  }

  private squares(edges: Edges, centre: number): number {
    const { prefix } = this.trace;
    let total = 0;
    for (let index = 1; index < edges.length; index++) {
      total += (prefix[edges[index]] - prefix[edges[index - 1]] - centre) ** 2;
    }
    return total;
  }
}
