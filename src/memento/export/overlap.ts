/** Words in a run; the length that GPT-3's and most later decontamination used. */
const RUN = 13;
/** A row overlaps a benchmark problem if it holds this share of the problem's own runs. */
const MIN_SHARE = 0.5;
/** A run that this many problems share is boilerplate, such as "put your final answer in a box". */
const BOILERPLATE = 5;
/** A shorter problem must be the row's whole problem, since it could stand in any text by chance. */
const MIN_CONTAINED_WORDS = 6;

/** Words and numbers in lower case, with no punctuation or LaTeX commands. Each ideograph is a word. */
function wordsOf(text: string): string[] {
  const bare = text
    .normalize("NFKC")
    .replace(/\\[A-Za-z]+/g, " ")
    .toLowerCase();
  return bare.match(/[\u3040-\u9fff]|(?:(?![\u3040-\u9fff])\p{L})+|\p{N}+/gu) ?? [];
}

function runsOf(words: string[], length: number): Set<string> {
  const runs = new Set<string>();
  for (let start = 0; start + length <= words.length; start++) runs.add(words.slice(start, start + length).join(" "));
  return runs;
}

/** Finds benchmark problems in training problems, though reformatted, wrapped in instructions or lightly edited. */
export class OverlapIndex {
  private readonly exact = new Set<string>();
  private readonly problemsOfRun = new Map<string, number[]>();
  /** How many telling runs each problem has. */
  private readonly sizes: number[];
  private readonly lengths = new Set<number>();

  constructor(problems: readonly string[]) {
    let count = 0;
    for (const words of problems.map(wordsOf)) {
      const whole = words.join(" ");
      if (whole === "" || this.exact.has(whole)) continue;
      this.exact.add(whole);
      if (words.length < MIN_CONTAINED_WORDS) continue;
      this.lengths.add(Math.min(RUN, words.length));
      for (const run of runsOf(words, Math.min(RUN, words.length))) {
        const holders = this.problemsOfRun.get(run) ?? [];
        this.problemsOfRun.set(run, holders);
        holders.push(count);
      }
      count++;
    }
    this.sizes = new Array(count).fill(0);
    for (const [run, holders] of this.problemsOfRun) {
      if (holders.length >= BOILERPLATE) this.problemsOfRun.delete(run);
      else for (const problem of holders) this.sizes[problem]++;
    }
  }

  overlaps(problem: string): boolean {
    const words = wordsOf(problem);
    if (this.exact.has(words.join(" "))) return true;
    const hits = new Map<number, number>();
    for (const length of this.lengths) {
      for (const run of runsOf(words, length)) {
        for (const holder of this.problemsOfRun.get(run) ?? []) hits.set(holder, (hits.get(holder) ?? 0) + 1);
      }
    }
    // The row may also be the bare problem, where the benchmark wraps it in a long prompt.
    const ownRuns = words.length >= 2 * RUN ? words.length - RUN + 1 : Number.POSITIVE_INFINITY;
    return [...hits].some(([holder, shared]) => shared >= Math.min(this.sizes[holder], ownRuns) * MIN_SHARE);
  }
}
