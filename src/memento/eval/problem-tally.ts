import { compareAnswers } from "../../evaluation/answers/match.js";
import { countScored, emptyVerdictCounts, type Item } from "../../evaluation/items.js";
import { MetricMeans } from "../../evaluation/metrics.js";
import { majorityAtK, passAtK } from "../../evaluation/statistics/pass-at-k.js";
import { type Fault, rowFaultOrThrow } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import type { GradedSample } from "./map-sample.js";
import type { SampleUnit } from "./plan-samples.js";

/** Accumulates one problem's results without keeping the responses, and computes its pass@k and maj@k. */
export class ProblemTally {
  readonly verdicts = emptyVerdictCounts();
  /** For code: each sample's program, or "" where it has none. */
  readonly programs: string[] = [];
  readonly itemFields: Pick<Item, "id" | "key" | "cluster" | "type" | "question" | "gold">;
  /** Why majority voting failed, if it did. The problem then has no maj@k until a later run succeeds. */
  votingFault: Fault | undefined;
  private readonly means = new MetricMeans();
  private readonly wrong = new Map<string, number>();
  /** The peak KV cache size of each correct sample, with eviction and without it. */
  private readonly peaks = { evicted: [] as number[], full: [] as number[] };

  constructor({ id, key, problem: { kind, text, gold } }: SampleUnit) {
    const question = excerpt(text, 200);
    this.itemFields = { id, key, cluster: key, type: kind, question, gold: gold && excerpt(gold, 200) };
  }

  add({ verdict, answer: found, measures }: GradedSample): void {
    // The answer is copied, because a substring would keep the whole response in memory.
    const answer = structuredClone(found);
    this.verdicts[verdict]++;
    this.means.add(measures);
    if (this.itemFields.type === "code") this.programs.push(answer ?? "");
    else if (verdict === "wrong" && answer !== null) this.wrong.set(answer, (this.wrong.get(answer) ?? 0) + 1);
    if (verdict !== "correct") return;
    this.peaks.evicted.push(measures.peak_tokens);
    this.peaks.full.push(measures.full_peak_tokens);
  }

  async toItem(allKs: readonly number[]): Promise<Item> {
    const { verdicts } = this;
    const { correct, unparsed } = verdicts;
    const samples = countScored(verdicts);
    const ks = allKs.filter((k) => k <= samples);
    // Equivalent programs cannot be recognised by their text, so code has no majority vote.
    const votingKs = this.itemFields.type === "code" ? [] : ks.filter((k) => k > 1);
    const wrong = votingKs.length > 0 && correct > 0 ? await this.countWrongVotes() : [verdicts.wrong];
    const majority = wrong ? majorityAtK({ correct, wrong, abstaining: unparsed }, votingKs) : [];
    const scores = Object.fromEntries([
      ...ks.map((k) => [`pass_at_${k}`, passAtK(samples, correct, k)]),
      ...majority.map((share, at) => [`maj_at_${votingKs[at]}`, share]),
    ]);
    return { ...this.itemFields, verdicts, scores: { ...scores, ...this.means.values }, correct_peaks: this.peaks };
  }

  /** Counts the votes for each distinct wrong answer. Equivalent spellings vote together. */
  private async countWrongVotes(): Promise<number[] | undefined> {
    const groups: { answer: string; votes: number }[] = [];
    for (const [answer, votes] of this.wrong) {
      let match: (typeof groups)[number] | undefined;
      try {
        for (const group of groups)
          if (!match && (await compareAnswers(group.answer, answer)) === "same") match = group;
      } catch (error) {
        this.votingFault = rowFaultOrThrow(error);
        return undefined;
      }
      if (match) match.votes += votes;
      else groups.push({ answer, votes });
    }
    return groups.map(({ votes }) => votes);
  }
}
