/** Words in an n-gram. Short ones survive small edits, and `MIN_SHARE` keeps stock phrases from counting. */
const NGRAM_WORDS = 5;
/** A row overlaps a benchmark problem if it has this share of that problem's n-grams. */
const MIN_SHARE = 0.5;
/** An n-gram that this many problems share is boilerplate, such as "your answer in a box". */
const BOILERPLATE_PROBLEMS = 5;
/** Fewer n-grams could be shared by chance, so a shorter problem counts only as an exact match. */
const MIN_SHARED_NGRAMS = 3;
/** A row with this many n-grams also overlaps if `MIN_SHARE` of its own match, in case the benchmark adds a long prompt. */
const MIN_OWN_NGRAMS = 20;

/** Words and numbers in lower case, with no punctuation or LaTeX commands. Each ideograph is a word. */
function splitWords(text: string): string[] {
  // A form feed is what careless escaping makes of the start of \frac.
  const bare = text
    .normalize("NFKC")
    .replace(/[\\\f][A-Za-z]+/g, " ")
    .toLowerCase();
  return bare.match(/[\u3040-\u9fff]|(?:(?![\u3040-\u9fff])\p{L})+|\p{N}+/gu) ?? [];
}

function toNgrams(words: string[]): Set<string> {
  return new Set(words.slice(NGRAM_WORDS - 1).map((_, start) => words.slice(start, start + NGRAM_WORDS).join(" ")));
}

/** Finds benchmark problems in training problems, though reformatted, wrapped in instructions or lightly edited. */
export class OverlapIndex {
  private readonly exact = new Set<string>();
  private readonly problemsByNgram = new Map<string, number[]>();
  /** For each problem, how many of its n-grams are not boilerplate. */
  private readonly sizes: number[] = [];

  constructor(problems: readonly string[]) {
    for (const words of problems.map(splitWords)) {
      const whole = words.join(" ");
      if (whole === "" || this.exact.has(whole)) continue;
      this.exact.add(whole);
      for (const ngram of toNgrams(words)) {
        const owners = this.problemsByNgram.get(ngram) ?? [];
        this.problemsByNgram.set(ngram, owners);
        owners.push(this.sizes.length);
      }
      this.sizes.push(0);
    }
    for (const [ngram, owners] of this.problemsByNgram) {
      if (owners.length >= BOILERPLATE_PROBLEMS) this.problemsByNgram.delete(ngram);
      else for (const problem of owners) this.sizes[problem]++;
    }
  }

  overlaps(problem: string): boolean {
    const words = splitWords(problem);
    if (this.exact.has(words.join(" "))) return true;
    const ngrams = toNgrams(words);
    const hits = new Map<number, number>();
    for (const ngram of ngrams) {
      for (const owner of this.problemsByNgram.get(ngram) ?? []) hits.set(owner, (hits.get(owner) ?? 0) + 1);
    }
    const ownNgrams = ngrams.size >= MIN_OWN_NGRAMS ? ngrams.size : Number.POSITIVE_INFINITY;
    const needed = (owner: number): number =>
      Math.max(MIN_SHARED_NGRAMS, Math.min(this.sizes[owner], ownNgrams) * MIN_SHARE);
    return [...hits].some(([owner, shared]) => shared >= needed(owner));
  }
}
