/** Which of a graph's events lead to which. */
export class Timeline {
  /** Each event's direct successors and predecessors, without repeats or self-loops. */
  readonly next: number[][];
  readonly previous: number[][];
  private readonly reached: Uint8Array;

  constructor(
    readonly size: number,
    links: Iterable<readonly [number, number]>,
  ) {
    this.next = Array.from({ length: size }, () => []);
    for (const [from, to] of links) if (from !== to && !this.next[from].includes(to)) this.next[from].push(to);
    this.previous = this.next.map(() => []);
    for (const [from, next] of this.next.entries()) for (const to of next) this.previous[to].push(from);
    this.reached = new Uint8Array(size * size);
    for (let start = 0; start < size; start++) {
      const stack = [start];
      while (stack.length > 0) {
        for (const to of this.next[stack.pop() as number]) {
          if (to === start || this.reached[start * size + to]) continue;
          this.reached[start * size + to] = 1;
          stack.push(to);
        }
      }
    }
  }

  isLinked(event: number): boolean {
    return this.next[event].length + this.previous[event].length > 0;
  }

  /** Whether a path leads from one event to another. In a ring it does both ways. */
  leads(from: number, to: number): boolean {
    return this.reached[from * this.size + to] === 1;
  }

  precedes(earlier: number, later: number): boolean {
    return this.leads(earlier, later) && !this.leads(later, earlier);
  }

  /** How many ordered pairs a path joins. */
  countPaths(): number {
    return this.reached.reduce((total, bit) => total + bit, 0);
  }

  /** The nearest events after `start` for which `counts` holds. */
  nextAmong(start: number, counts: (event: number) => boolean): number[] {
    const seen = new Set(this.next[start]);
    const found: number[] = [];
    for (const event of seen) {
      if (event === start) continue;
      if (counts(event)) found.push(event);
      else for (const to of this.next[event]) seen.add(to);
    }
    return found;
  }
}
