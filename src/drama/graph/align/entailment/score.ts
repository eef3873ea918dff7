import type { Inference, TextPair } from "../../../../models/classifier/classify.js";
import type { Vector } from "../../../../models/embeddings/cosines.js";
import { RecapkitError } from "../../../../support/errors.js";
import { round, sum } from "../../../../support/numbers.js";
import { replacePhrases } from "../../language/phrases.js";
import { HAN, isEnglish } from "../../language/words.js";
import {
  type Alignment,
  type CheckedClaim,
  f1,
  type GraphOrCaption,
  SEMANTIC_WEIGHT,
  STRUCTURAL_WEIGHT,
  type Verdict,
} from "../alignment.js";
import type { Thresholds } from "../thresholds.js";
import { type Check, checkClaims } from "./check-claims.js";
import type { EmbeddedStory } from "./evidence.js";
import { type Placed, scoreOrder, wrongness } from "./order.js";
import { shareNames } from "./shared-names.js";
import { fullText, readStory, type Story } from "./story.js";
import { type Judged, judgeClaims } from "./verdicts.js";

export interface Models {
  embed(texts: string[]): Promise<Vector[]>;
  classify(pairs: TextPair[], isEnglish: boolean): Promise<Inference[]>;
  thresholds: Thresholds;
}

/** The share of its credit that a claim loses if it is out of order with every other. */
const MISPLACED_LOSS = 0.5;

export async function scoreByEntailment(
  given: GraphOrCaption,
  answer: GraphOrCaption,
  models: Models,
): Promise<Alignment> {
  const [reference, candidate] = [readStory(given, "reference"), readStory(answer, "candidate")];
  if (reference.claims.length === 0)
    throw new RecapkitError("empty_reference", "The reference tells of no event, so nothing can be scored against it.");
  if (candidate.claims.length === 0) {
    const unsupported = reference.claims.map(
      (): Judged => ({ verdict: "unsupported", credit: 0, weight: 1, note: null }),
    );
    return summarise(quote(reference, unsupported, [], candidate), [], undefined, []);
  }
  const stories = shareNames(...(await Promise.all([embedStory(reference, models), embedStory(candidate, models)])));
  const inEnglish = isEnglish(fullText(reference)) && isEnglish(fullText(candidate));
  const checks = await checkClaims(stories.reference, stories.candidate, (pairs) => models.classify(pairs, inEnglish));
  const { recall, precision } = judgeClaims(stories, checks, models.thresholds);

  const placed = recall.map(
    ({ credit, verdict }, at): Placed => ({
      reference: reference.claims[at].sentence,
      candidate: candidate.claims[checks.recall[at].evidence.claim].sentence,
      credit: verdict === "supported" ? credit : 0,
    }),
  );
  const { order, misplaced } = scoreOrder(placed, reference, candidate);
  for (const [at, share] of misplaced.entries()) {
    recall[at].credit *= 1 - MISPLACED_LOSS * share;
    if (share >= 0.25) recall[at].note = "out of order";
  }
  const supported = [...placed.keys()].filter((at) => placed[at].credit > 0);
  const outOfOrder = supported.slice(1).flatMap((later, step) => {
    const earlier = supported[step];
    const isWrong =
      reference.precedes(placed[earlier].reference, placed[later].reference) &&
      wrongness(placed[earlier], placed[later], candidate) > 0;
    return isWrong ? [{ earlier: reference.claims[earlier].written, later: reference.claims[later].written }] : [];
  });
  return summarise(
    quote(reference, recall, checks.recall, candidate),
    quote(candidate, precision, checks.precision, reference),
    order,
    outOfOrder,
  );
}

/** Names are embedded as pronouns, since a shared name would make any two sentences look alike. */
async function embedStory(story: Story, { embed }: Models): Promise<EmbeddedStory> {
  const mask = replacePhrases(
    new Map(story.cast.flatMap(({ name }) => (name ? [[name, HAN.test(name) ? "他" : "he"]] : []))),
  );
  return { ...story, vectors: await embed(story.claims.map(({ text }) => mask(text))) };
}

function quote(story: Story, judged: Judged[], checks: Check[], other: Story): CheckedClaim[] {
  return story.claims.map(({ written, sentence }, at) => {
    const evidence = checks[at]?.evidence.sentences.map((index) => other.sentences[index]) ?? [];
    const { verdict, credit, weight, note } = judged[at];
    return {
      text: written,
      event: story.sentences[sentence].event,
      evidence: evidence.map((part) => part.written).join(" ") || null,
      evidenceEvents: evidence.flatMap(({ event }) => event ?? []),
      verdict,
      credit: round(credit, 4),
      weight: round(weight, 4),
      note,
    };
  });
}

function summarise(
  referenceClaims: CheckedClaim[],
  candidateClaims: CheckedClaim[],
  order: number | undefined,
  outOfOrder: Alignment["outOfOrder"],
): Alignment {
  const [recall, precision] = [referenceClaims, candidateClaims].map((claims) =>
    round(sum(claims.map(({ credit }) => credit)) / (sum(claims.map(({ weight }) => weight)) || 1), 4),
  );
  const semanticF1 = round(f1(precision, recall), 4);
  const structuralF1 = round((order ?? 1) * f1(precision, recall ** 2), 4);
  const having = (claims: CheckedClaim[], ...verdicts: Verdict[]): CheckedClaim[] =>
    claims.filter(({ verdict }) => verdicts.includes(verdict));
  const share = (verdict: Verdict): number =>
    round(having(candidateClaims, verdict).length / (candidateClaims.length || 1), 4);
  return {
    reward: round(SEMANTIC_WEIGHT * semanticF1 + STRUCTURAL_WEIGHT * structuralF1, 4),
    semanticF1,
    structuralF1,
    precision,
    recall,
    order: round(order ?? 1, 4),
    contradictedShare: share("contradicted"),
    inventedShare: share("invented"),
    matched: having(referenceClaims, "supported").map(({ text, evidence, credit, note }) => ({
      kind: "event",
      reference: text,
      candidate: evidence ?? "",
      credit,
      note,
    })),
    missing: having(referenceClaims, "unsupported").map(({ text }) => ({ kind: "event", text })),
    invented: having(candidateClaims, "invented", "unsupported").map(({ text }) => ({ kind: "event", text })),
    contradicted: having(candidateClaims, "contradicted").map(({ text, evidence }) => ({
      reference: evidence ?? "",
      candidate: text,
    })),
    outOfOrder,
    referenceClaims,
    candidateClaims,
  };
}
