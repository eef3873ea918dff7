/** A partition as its edges: block b holds sentences edges[b] to edges[b + 1] - 1. */
export type Edges = number[];

export interface Trace {
  /** prefix[i] is the number of tokens before sentence i. */
  prefix: Float64Array;
  scores: readonly number[];
  minTokens: number;
  maxSentences: number;
}

export interface Prices {
  /** Of a block's squared distance from `centre`. */
  mu: number;
  centre: number;
  /** Of each block. */
  nu: number;
}

/**
 * Maximises `scores of cuts - mu * sum((size - centre)^2) - nu * blocks` with the number of blocks free.
 * The value is -Infinity where no partition keeps the limits.
 */
export function additivePass(trace: Trace, { mu, centre, nu }: Prices): { value: number; edges: Edges } {
  const { prefix, scores, minTokens, maxSentences } = trace;
  const n = prefix.length - 1;
  const best = new Float64Array(n + 1).fill(Number.NEGATIVE_INFINITY);
  const cameFrom = new Int32Array(n + 1);
  best[0] = 0;

  // Starts are parabolas of equal curvature, so a later start overtakes an earlier one once and for good.
  const overtakes = (earlier: number, later: number): number => {
    const spread = 2 * mu * (prefix[later] - prefix[earlier]);
    if (spread === 0) return best[later] > best[earlier] ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
    return centre + (prefix[earlier] + prefix[later]) / 2 + (best[earlier] - best[later]) / spread;
  };
  // Under a cap on sentences the leader may expire, so no start is dropped early and all in reach are tried.
  const isCapped = maxSentences < n;
  const queue = new Int32Array(n + 1);
  const leadsFrom = new Float64Array(n + 1);
  let head = 0;
  let tail = 0;
  let admitted = 0;

  for (let end = 1; end <= n; end++) {
    const reward = (end < n ? scores[end - 1] : 0) - nu;
    for (; admitted < end && prefix[end] - prefix[admitted] >= minTokens; admitted++) {
      if (best[admitted] === Number.NEGATIVE_INFINITY) continue;
      let from = Number.NEGATIVE_INFINITY;
      while (tail > head && !isCapped) {
        from = overtakes(queue[tail - 1], admitted);
        if (tail - head === 1 || from > leadsFrom[tail - 1]) break;
        tail--;
      }
      queue[tail] = admitted;
      leadsFrom[tail++] = from;
    }
    while (!isCapped && tail - head > 1 && leadsFrom[head + 1] <= prefix[end]) head++;
    while (head < tail && end - queue[head] > maxSentences) head++;
    for (let slot = head; slot < tail && (isCapped || slot === head); slot++) {
      const start = queue[slot];
      const value = best[start] - mu * (prefix[end] - prefix[start] - centre) ** 2 + reward;
      if (value > best[end]) {
        best[end] = value;
        cameFrom[end] = start;
      }
    }
  }

  const edges = [n];
  for (let edge = n; edge > 0; edge = cameFrom[edge]) edges.push(cameFrom[edge]);
  return { value: best[n], edges: edges.reverse() };
}

/**
 * Crosses two partitions that tie under some prices into one with `count` blocks. It ties with them, because
 * squared size obeys the quadrangle inequality.
 */
export function splice(fewer: Edges, more: Edges, count: number): Edges {
  const extra = count - (fewer.length - 1);
  let index = 0;
  while (more[index + extra + 1] > fewer[index + 1]) index++;
  return [...more.slice(0, index + extra + 1), ...fewer.slice(index + 1)];
}
