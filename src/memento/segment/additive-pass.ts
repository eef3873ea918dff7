/** A partition of a text's sentences into consecutive blocks: block b holds sentences edges[b] to edges[b + 1] - 1. */
export type Edges = number[];

/** A segmentation problem: the sentences' sizes, the gaps' scores and the limits on a block. */
export interface SegmentProblem {
  /** prefix[i] is the number of tokens before sentence i. */
  prefix: Float64Array;
  /** The reward for cutting after each sentence; 0 after the last. */
  scores: Float64Array;
  minTokens: number;
  maxSentences: number;
  /** Buffers that are reused, since a search makes hundreds of passes. */
  tables?: Tables;
}

interface Tables {
  /** The best value of each prefix, and where its last block starts. */
  best: Float64Array;
  cameFrom: Int32Array;
  /** The candidate starts of the last block. `queue[i]` beats the one before it from token position `leadsFrom[i]` on. */
  queue: Int32Array;
  leadsFrom: Float64Array;
}

const UNREACHABLE = Number.NEGATIVE_INFINITY;

/** The Lagrange multipliers of one pass. */
export interface Penalties {
  /** The penalty on the squared distance of a block's size from `centre`. */
  mu: number;
  centre: number;
  /** The penalty for each block. */
  nu: number;
}

/**
 * One dynamic-programming pass. It maximises `cut scores - mu * sum((size - centre)^2) - nu * blocks` over any number
 * of blocks. The value is -Infinity if no partition meets the limits.
 */
export function additivePass(problem: SegmentProblem, penalties: Penalties): { value: number; edges: Edges } {
  const n = problem.prefix.length - 1;
  problem.tables ??= {
    best: new Float64Array(n + 1),
    cameFrom: new Int32Array(n + 1),
    queue: new Int32Array(n + 1),
    leadsFrom: new Float64Array(n + 1),
  };
  const { best, cameFrom } = problem.tables;
  fillTables(problem, problem.tables, penalties);
  const edges = [n];
  for (let edge = n; edge > 0; edge = cameFrom[edge]) edges.push(cameFrom[edge]);
  return { value: best[n], edges: edges.reverse() };
}

/**
 * The convex hull trick. Each block start's value is a parabola in the block's end, and all have the same curvature. So
 * a later start overtakes an earlier one at most once, and a monotone queue finds the best in linear time.
 */
function fillTables(problem: SegmentProblem, tables: Tables, { mu, centre, nu }: Penalties): void {
  const { best, cameFrom, queue, leadsFrom } = tables;
  const { prefix, scores, minTokens, maxSentences } = problem;
  // With a cap on sentences the best start may go out of range, so none is dropped early and all in range are tried.
  const isCapped = maxSentences < scores.length;
  let head = 0;
  let tail = 0;
  let start = 0;
  for (let end = 1; end < prefix.length; end++) {
    for (; start < end && prefix[end] - prefix[start] >= minTokens; start++) {
      if (best[start] === UNREACHABLE) continue;
      let from = UNREACHABLE;
      for (; tail > head && !isCapped; tail--) {
        const rival = queue[tail - 1];
        const lead = best[rival] - best[start];
        // With equal positions or no curvature this is infinite, and the better start always wins.
        const shift =
          lead === 0 && (mu === 0 || prefix[start] === prefix[rival])
            ? Number.POSITIVE_INFINITY
            : lead / (2 * mu * (prefix[start] - prefix[rival]));
        from = centre + (prefix[rival] + prefix[start]) / 2 + shift;
        if (tail - head === 1 || from > leadsFrom[tail - 1]) break;
      }
      queue[tail] = start;
      leadsFrom[tail++] = from;
    }
    while (
      head < tail &&
      (isCapped ? end - queue[head] > maxSentences : head + 1 < tail && leadsFrom[head + 1] <= prefix[end])
    )
      head++;

    let top = UNREACHABLE;
    for (let slot = head; slot < tail && (isCapped || slot === head); slot++) {
      const distance = prefix[end] - prefix[queue[slot]] - centre;
      const value = best[queue[slot]] - mu * distance * distance;
      if (value > top) cameFrom[end] = queue[slot];
      top = Math.max(top, value);
    }
    best[end] = top + scores[end - 1] - nu;
  }
}

/**
 * Joins the head of one partition to the tail of another to get `count` blocks. If both are optimal under the same
 * penalties, so is the result, because squared size obeys the quadrangle inequality.
 */
export function splice(fewer: Edges, more: Edges, count: number): Edges {
  const extra = count - (fewer.length - 1);
  let index = 0;
  while (more[index + extra + 1] > fewer[index + 1]) index++;
  return [...more.slice(0, index + extra + 1), ...fewer.slice(index + 1)];
}
