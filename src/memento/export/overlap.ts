/** Words in an n-gram. Short n-grams survive small edits, and `MIN_SHARE` keeps stock phrases from counting as overlap. */
const RUN = 5;
/** A row overlaps a benchmark problem if it has this share of that problem's n-grams. */
const MIN_SHARE = 0.5;
/** An n-gram that this many problems share is boilerplate, such as "your answer in a box". */
const BOILERPLATE = 5;
/** Fewer n-grams could be shared by chance, so a shorter problem counts only as an exact match. */
const MIN_SHARED_RUNS = 3;
/** From this many n-grams on, the row's own count may set the threshold, in case the benchmark wraps it in a long prompt. */
const MIN_OWN_RUNS = 20;

/** Words and numbers in lower case, with no punctuation or LaTeX commands. Each ideograph is a word. */
function wordsOf(text: string): string[] {
  // A form feed is what careless escaping makes of the start of \frac.
  const bare = text
    .normalize("NFKC")
    .replace(/[\\\f][A-Za-z]+/g, " ")
    .toLowerCase();
  return bare.match(/[\u3040-\u9fff]|(?:(?![\u3040-\u9fff])\p{L})+|\p{N}+/gu) ?? [];
}

function runsOf(words: string[]): Set<string> {
  return new Set(words.slice(RUN - 1).map((_, start) => words.slice(start, start + RUN).join(" ")));
}

/** Finds benchmark problems in training problems, though reformatted, wrapped in instructions or lightly edited. */
export class OverlapIndex {
  private readonly exact = new Set<string>();
  private readonly problemsOfRun = new Map<string, number[]>();
  /** For each problem, how many of its n-grams are not boilerplate. */
  private readonly sizes: number[] = [];

  constructor(problems: readonly string[]) {
    for (const words of problems.map(wordsOf)) {
      const whole = words.join(" ");
      if (whole === "" || this.exact.has(whole)) continue;
      this.exact.add(whole);
      for (const run of runsOf(words)) {
        const holders = this.problemsOfRun.get(run) ?? [];
        this.problemsOfRun.set(run, holders);
        holders.push(this.sizes.length);
      }
      this.sizes.push(0);
    }
    for (const [run, holders] of this.problemsOfRun) {
      if (holders.length >= BOILERPLATE) this.problemsOfRun.delete(run);
      else for (const problem of holders) this.sizes[problem]++;
    }
  }

  overlaps(problem: string): boolean {
    const words = wordsOf(problem);
    if (this.exact.has(words.join(" "))) return true;
    const runs = runsOf(words);
    const hits = new Map<number, number>();
    for (const run of runs) {
      for (const holder of this.problemsOfRun.get(run) ?? []) hits.set(holder, (hits.get(holder) ?? 0) + 1);
    }
    const ownRuns = runs.size >= MIN_OWN_RUNS ? runs.size : Number.POSITIVE_INFINITY;
    const needed = (holder: number): number =>
      Math.max(MIN_SHARED_RUNS, Math.min(this.sizes[holder], ownRuns) * MIN_SHARE);
    return [...hits].some(([holder, shared]) => shared >= needed(holder));
  }
}
