import { dot } from "../../../../models/embeddings/cosines.js";
import { sum } from "../../../../support/numbers.js";
import { HAN } from "../../language/words.js";
import type { Verdict } from "../alignment.js";
import { ramp, type Thresholds } from "../thresholds.js";
import type { Check } from "./check-claims.js";
import type { RenamedStories } from "./shared-names.js";

export interface Judged {
  verdict: Verdict;
  credit: number;
  weight: number;
  note: string | null;
}

const P = {
  lo: 0.1,
  hi: 0.6,
  gist: 0.75,
  mutual: 0.9,
  kFar: 3,
  kNear: 10,
  inv: 5,
  detail: 0.25,
  ...(globalThis as { P?: object }).P,
};

function support(entailment: number): number {
  return 0.9 * ramp(entailment, P.lo, P.hi) + 0.1 * Math.sqrt(entailment);
}

function conflictOf(own: Check, other: Check): { share: number; weight: number } {
  const closeness = ramp(own.evidence.overlap, 0.3, 0.6);
  const strongest = Math.max(own.contradiction, other.contradiction);
  const mean = (own.contradiction + other.contradiction) / 2;
  const unentailed = 1 - ramp(Math.max(own.entailment, other.entailment), 0.5, 0.95);
  const share =
    unentailed *
    (closeness * ramp(strongest, 0.2, 0.6) + (1 - closeness) * ramp(mean, 0.6, 0.95)) *
    (own.entailment < 0.8 ? 1 : 0);
  return { share, weight: 1 + share * (P.kFar - 1 + closeness * (P.kNear - P.kFar)) };
}

export function judgeClaims(
  { reference, candidate, discounts }: RenamedStories,
  checks: { recall: Check[]; precision: Check[] },
  thresholds: Thresholds,
): { recall: Judged[]; precision: Judged[] } {
  const recall = checks.recall.map((check, at): Judged => {
    const conflict = conflictOf(check, checks.precision[check.evidence.claim]);
    const [whole, gist] = [support(check.entailment), P.gist * support(check.gist)];
    const earned = Math.max(whole, gist) * (1 - conflict.share);
    const verdict = conflict.share >= 0.5 ? "contradicted" : earned >= 0.5 ? "supported" : "unsupported";
    const note =
      verdict !== "supported" ? null : (discounts[at]?.note ?? (gist > whole ? "without its details" : null));
    return { verdict, credit: earned * (discounts[at]?.factor ?? 1), weight: conflict.weight, note };
  });
  const earned = checks.precision.map((check, at) => {
    const told = recall.filter(
      (_, index) =>
        checks.recall[index].evidence.claim === at ||
        (index === check.evidence.claim &&
          checks.recall[index].evidence.sentences.includes(candidate.claims[at].sentence) &&
          check.evidence.cosine > 0.8),
    );
    return Math.max(
      support(check.entailment),
      P.mutual * Math.max(0, ...told.map(({ credit }) => credit)) * (1 - 0.5 * check.contradiction),
    );
  });
  const precision = checks.precision.map((check, at): Judged => {
    const { sentence, text } = candidate.claims[at];
    const conflict = conflictOf(check, checks.recall[check.evidence.claim]);
    const credit = earned[at] * (1 - conflict.share);
    const shift = HAN.test(text) ? thresholds.chineseShift : 0;
    const siblings = [...candidate.claims.keys()].filter((index) => candidate.claims[index].sentence === sentence);
    const cosine = sum(siblings.map((index) => checks.precision[index].evidence.cosine)) / siblings.length - shift;
    const middle = (thresholds.actionFloor + thresholds.actionFull) / 2;
    const unlike = 1 - ramp(cosine, middle, thresholds.actionFull);
    const invented = unlike * (1 - ramp(Math.max(...siblings.map((index) => earned[index])), 0.3, 0.7));
    const lack = 1 - credit;
    const base = reference.isGraph && !candidate.isGraph ? credit + lack * P.detail : 1;
    const weight = Math.max(conflict.share > 0 ? conflict.weight - 1 + base : 0, base + invented * (P.inv - base));
    const verdict =
      invented >= 0.5
        ? "invented"
        : conflict.share >= 0.5
          ? "contradicted"
          : credit >= 0.5
            ? "supported"
            : "unsupported";
    const count = (story: typeof candidate, end: number): number =>
      story.vectors
        .slice(0, end)
        .filter(
          (vector, index) =>
            dot(vector, candidate.vectors[at]) > 0.97 && (story !== candidate || story.claims[index].text === text),
        ).length;
    if (count(candidate, at) >= Math.max(1, count(reference, reference.claims.length)))
      return { verdict: "repeated", credit: 0, weight: Math.max(1, weight), note: null };
    return { verdict, credit, weight, note: null };
  });
  return { recall, precision };
}
