/** The order of a graph's events: its NEXT_EVENT edges and their transitive closure. Events are numbered from 0. */
export class Timeline {
  /** Each event's direct successors and predecessors, without repeats or self-loops. */
  readonly next: number[][];
  readonly previous: number[][];
  private readonly reachable: Uint8Array;

  constructor(
    readonly size: number,
    links: Iterable<readonly [number, number]>,
  ) {
    this.next = Array.from({ length: size }, () => []);
    for (const [from, to] of links) if (from !== to && !this.next[from].includes(to)) this.next[from].push(to);
    this.previous = this.next.map(() => []);
    for (const [from, next] of this.next.entries()) for (const to of next) this.previous[to].push(from);
    this.reachable = new Uint8Array(size * size);
    for (let start = 0; start < size; start++) {
      const stack = [start];
      while (stack.length > 0) {
        for (const to of this.next[stack.pop() as number]) {
          if (to === start || this.reachable[start * size + to]) continue;
          this.reachable[start * size + to] = 1;
          stack.push(to);
        }
      }
    }
  }

  /** Whether a path leads from one event to another. In a cycle, paths lead both ways. */
  hasPath(from: number, to: number): boolean {
    return this.reachable[from * this.size + to] === 1;
  }

  /** Whether one event is strictly before another, which is never so within a cycle. */
  precedes(earlier: number, later: number): boolean {
    return this.hasPath(earlier, later) && !this.hasPath(later, earlier);
  }

  /** The number of ordered pairs of events that a path joins. */
  countPaths(): number {
    return this.reachable.reduce((total, bit) => total + bit, 0);
  }
}
