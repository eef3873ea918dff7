import { additivePass, type Edges, type Penalties, type SegmentProblem, splice } from "./additive-pass.js";

const TOLERANCE = 1e-10;

/** The result of one `additivePass`. For every block count, it gives a line in D that S cannot exceed (see below). */
interface Bound extends Penalties {
  value: number;
}

/** A vertex of the polygon that encloses one block count's (S, D) pairs. `steepest` is the largest slope of its sides. */
interface Corner {
  objective: number;
  deviation: number;
  steepest: number;
}

/**
 * Finds the exact best partition of sentences into blocks by `S / K - lambda * CV`, where S is the total score of the
 * cuts, K the number of blocks and CV the coefficient of variation of their sizes.
 *
 * For a fixed K the objective is convex in S and the squared size deviation D, so its maximum over any polygon that
 * contains all feasible (S, D) is at a corner. Each additive pass adds a side to every K's polygon, until no corner
 * beats the best partition found.
 */
export class PartitionSearch {
  best: { edges: Edges; objective: number; meanScore: number };
  private readonly totalTokens: number;
  /** Ordered by falling `mu`. */
  private readonly bounds: Bound[] = [];
  /** Scratch space for the lines that make up one block count's polygon. */
  private readonly envelope = { slopes: [] as number[], intercepts: [] as number[], starts: [] as number[] };
  /** topScores[k] is the sum of the k highest scores. */
  private readonly topScores: Float64Array;

  constructor(
    private readonly problem: SegmentProblem,
    private readonly lambda: number,
    /** The partitions with the fewest and the most blocks that meet the limits. */
    private readonly extremes: [Edges, Edges],
    private readonly countRange: [number, number],
  ) {
    this.totalTokens = problem.prefix[problem.prefix.length - 1];
    const ranked = problem.scores.slice(0, -1).sort().reverse();
    this.topScores = new Float64Array(ranked.length + 1);
    for (let rank = 0; rank < ranked.length; rank++) this.topScores[rank + 1] = this.topScores[rank] + ranked[rank];
    this.best = { edges: [], objective: Number.NEGATIVE_INFINITY, meanScore: 1 };
    for (const edges of extremes) this.keepIfBest(edges);
  }

  /** Visits block counts coarse to fine, so that a good answer turns up early and rules out the rest. */
  run(): void {
    const [fewest, most] = this.countRange;
    for (let stride = 2 ** Math.floor(Math.log2(most)); stride >= 1; stride /= 2) {
      for (let count = stride; count <= most; count += 2 * stride) if (count >= fewest) this.searchCount(count);
    }
  }

  /** Runs passes until no partition with `count` blocks can beat the best one found. */
  private searchCount(count: number): void {
    if (this.extremes[0].length === 2 && count === 1) return;
    if (this.topScores[count - 1] / count <= this.best.objective + TOLERANCE) return;
    const tried = new Set<number>();
    for (let corner = this.highestCorner(count); corner.objective > this.best.objective + TOLERANCE; ) {
      const mu = this.deviationPenalty(count, corner);
      // Only rounding can bring the same corner back, and then it is within rounding of the best.
      if (tried.has(mu)) return;
      tried.add(mu);
      this.tighten(count, mu, corner);
      corner = this.highestCorner(count);
    }
  }

  /**
   * Chooses `mu`: the slope of the objective's level curve at a corner. A bound with that slope either cuts the corner
   * off or attains it.
   */
  private deviationPenalty(count: number, { deviation, objective, steepest }: Corner): number {
    if (this.totalTokens === 0 || this.lambda === 0) return 0;
    const slope = (cv: number): number => (this.lambda * count ** 2) / (2 * cv * this.totalTokens ** 2);
    if (deviation > 0) return slope(this.cv(count, deviation));
    // The curve is vertical at D = 0, so take its chord to where the corner's score would only tie with the best.
    const tyingCv = Math.min(Math.max((objective - this.best.objective) / this.lambda, 0.01), 0.5);
    return Math.max(2 * slope(tyingCv), 4 * steepest);
  }

  /** Searches for the per-block penalty `nu` at which a pass returns `count` blocks, adding a bound at each pass. */
  private tighten(count: number, mu: number, corner: Corner): void {
    const centre = this.totalTokens / count;
    const gain = (edges: Edges): number => this.scoreTotal(edges) - mu * this.squaredDeviation(edges, centre);
    let [fewer, more] = this.extremes;
    let nu = this.best.meanScore;
    for (let pass = 0, bracketed = false; ; pass++) {
      const { value, edges } = additivePass(this.problem, { mu, centre, nu });
      const bound = { mu, centre, nu, value };
      this.bounds.splice(this.bounds.findLastIndex((other) => other.mu >= mu) + 1, 0, bound);
      this.keepIfBest(edges);
      const found = edges.length - 1;
      const ceiling = this.objective(count, this.intercept(bound, count) + mu * corner.deviation, corner.deviation);
      if (found === count || ceiling <= this.best.objective + TOLERANCE) return;

      const tie = gain(fewer) - nu * (fewer.length - 1);
      const isTie = bracketed && value <= tie + 1e-12 * (1 + Math.abs(tie) + Math.abs(nu) * count);
      const isRepeat = bracketed && (edges.length < fewer.length || edges.length > more.length);
      if (isTie || isRepeat) {
        this.keepIfBest(splice(fewer, more, count));
        return;
      }
      if (found < count) fewer = edges;
      else more = edges;
      // The two extremes are a loose bracket, so the first passes take Newton-like steps to find a tighter one.
      bracketed = pass >= 3 || mu === 0 || (fewer !== this.extremes[0] && more !== this.extremes[1]);
      if (bracketed) nu = (gain(more) - gain(fewer)) / (more.length - fewer.length);
      else nu += (4 ** pass * 2 * mu * centre ** 2 * (found - count)) / count;
    }
  }

  /** The best objective under the lower envelope of all known lines, which is at D = 0 or at a bend. */
  private highestCorner(count: number): Corner {
    const { slopes, intercepts, starts } = this.envelope;
    let size = 0;
    for (let index = 0; index <= this.bounds.length; index++) {
      // The last line is flat: no partition has more than the highest scores.
      const isFlat = index === this.bounds.length;
      const slope = isFlat ? 0 : this.bounds[index].mu;
      const intercept = isFlat ? this.topScores[count - 1] : this.intercept(this.bounds[index], count);
      if (size > 0 && slopes[size - 1] === slope && intercepts[size - 1] <= intercept) continue;
      let from = 0;
      for (; size > 0; size--) {
        from = (intercept - intercepts[size - 1]) / (slopes[size - 1] - slope);
        if (from > starts[size - 1]) break;
      }
      slopes[size] = slope;
      intercepts[size] = intercept;
      starts[size] = size === 0 ? 0 : from;
      size++;
    }

    const highest = { objective: Number.NEGATIVE_INFINITY, deviation: 0, steepest: slopes[0] };
    for (let line = 0; line < size; line++) {
      const objective = this.objective(count, intercepts[line] + slopes[line] * starts[line], starts[line]);
      if (objective <= highest.objective) continue;
      highest.objective = objective;
      highest.deviation = starts[line];
    }
    return highest;
  }

  private intercept({ value, nu, mu, centre }: Bound, count: number): number {
    const offset = this.totalTokens / count - centre;
    return value + nu * count + mu * count * offset * offset;
  }

  private keepIfBest(edges: Edges): void {
    const count = edges.length - 1;
    if (count < this.countRange[0] || count > this.countRange[1]) return;
    const scoreTotal = this.scoreTotal(edges);
    const objective = this.objective(count, scoreTotal, this.squaredDeviation(edges, this.totalTokens / count));
    if (objective > this.best.objective)
      this.best = { edges, objective, meanScore: scoreTotal / Math.max(1, count - 1) };
  }

  private objective(count: number, scoreTotal: number, deviation: number): number {
    return scoreTotal / count - this.lambda * this.cv(count, deviation);
  }

  private cv(count: number, deviation: number): number {
    return this.totalTokens === 0 ? 0 : Math.sqrt(count * deviation) / this.totalTokens;
  }

  private scoreTotal(edges: Edges): number {
    let total = 0;
    for (let index = 1; index < edges.length - 1; index++) total += this.problem.scores[edges[index] - 1];
    return total;
  }

  private squaredDeviation(edges: Edges, centre: number): number {
    const { prefix } = this.problem;
    let total = 0;
    for (let index = 1; index < edges.length; index++) {
      const distance = prefix[edges[index]] - prefix[edges[index - 1]] - centre;
      total += distance * distance;
    }
    return total;
  }
}
