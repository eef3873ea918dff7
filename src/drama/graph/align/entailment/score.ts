import type { Inference, TextPair } from "../../../../models/classifier/classify.js";
import type { Vector } from "../../../../models/embeddings/cosines.js";
import { RecapkitError } from "../../../../support/errors.js";
import { round } from "../../../../support/numbers.js";
import { isEnglish } from "../../language/is-english.js";
import { replacePhrases } from "../../language/phrases.js";
import { HAN } from "../../language/words.js";
import { normalizeGraph } from "../../normalize-graph.js";
import { checkGraph } from "../../schema.js";
import type { Alignment, CheckedClaim, GraphOrCaption } from "../alignment.js";
import type { Thresholds } from "../thresholds.js";
import type { Character } from "./cast.js";
import type { Check } from "./check.js";
import { checkClaims } from "./check-claims.js";
import type { Judgement } from "./credit.js";
import type { EmbeddedStory } from "./evidence.js";
import { storyOfGraph } from "./graph-story.js";
import { scoreOrder } from "./order.js";
import { judgePrecision } from "./precision.js";
import { findRecalled, judgeRecall } from "./recall.js";
import { type RenamedStories, shareNames } from "./shared-names.js";
import { fullText, type Story, storyOfCaption } from "./story.js";
import { summarise } from "./summarise.js";

export interface Models {
  embed(texts: string[]): Promise<Vector[]>;
  classify(pairs: TextPair[], isEnglish: boolean): Promise<Inference[]>;
  thresholds: Thresholds;
}

/** The share of its credit that a claim loses if it is out of order with every other. */
const MISPLACED_LOSS = 0.6;
/** Every claim is compared with each of the candidate's. A candidate is never refused, since a policy could gain by that. */
const MAX_REFERENCE_CLAIMS = 1000;
const UNTOLD: Judgement = { verdict: "unsupported", credit: 0, weight: 1, note: null };

/** The default profile: each story's claims are checked against the other story. docs/alignment.md has the method. */
export async function scoreByEntailment(
  given: GraphOrCaption,
  answer: GraphOrCaption,
  models: Models,
): Promise<Alignment> {
  const [reference, candidate] = [readStory(given, "reference"), readStory(answer, "candidate")];
  if (reference.claims.length === 0)
    throw new RecapkitError("empty_reference", "The reference tells of no event, so nothing can be scored against it.");
  if (reference.claims.length > MAX_REFERENCE_CLAIMS)
    throw new RecapkitError(
      "too_large",
      `The reference makes ${reference.claims.length} claims, and the limit is ${MAX_REFERENCE_CLAIMS}. Cut the clip into shorter ones.`,
    );
  if (candidate.claims.length === 0) {
    const referenceClaims = quote(
      reference,
      reference.claims.map(() => UNTOLD),
      [],
      candidate,
    );
    return summarise({ referenceClaims, candidateClaims: [], order: null, outOfOrder: [] });
  }
  const stories = await embedWithSharedNames(reference, candidate, models);
  // Once names are shared, a Chinese name in an English story no longer hides its language.
  const inEnglish = isEnglish(fullText(stories.reference)) && isEnglish(fullText(stories.candidate));
  const checks = await checkClaims(stories, (pairs) => models.classify(pairs, inEnglish));
  const recalled = findRecalled(stories, checks, models.thresholds);
  const recall = judgeRecall(stories, checks, recalled);
  const precision = judgePrecision(stories, checks, recalled, models.thresholds);

  const placed = recall.map(({ credit }, at) => ({ claim: checks.recall[at].evidence.claim, credit }));
  const { order, misplaced, reversed } = scoreOrder(placed, reference, candidate);
  const ordered = recall.map((judged, at) => ({
    ...judged,
    credit: judged.credit * (1 - MISPLACED_LOSS * misplaced[at]),
    note: judged.note ?? (misplaced[at] > 0 ? "out of order" : null),
  }));
  return summarise({
    referenceClaims: quote(reference, ordered, checks.recall, candidate),
    candidateClaims: quote(candidate, precision, checks.precision, reference),
    order: order && round(order, 4),
    outOfOrder: reversed.map(([earlier, later]) => ({
      earlier: reference.claims[earlier].written,
      later: reference.claims[later].written,
    })),
  });
}

/** `side` is "reference" or "candidate", for error messages. */
function readStory(given: GraphOrCaption, side: string): Story {
  return "graph" in given ? storyOfGraph(normalizeGraph(checkGraph(given.graph, side))) : storyOfCaption(given.caption);
}

/** The first vectors find who is who. The claims that this rewrites are embedded again, and the rest come from the cache. */
async function embedWithSharedNames(reference: Story, candidate: Story, models: Models): Promise<RenamedStories> {
  const embedBoth = (ours: Story, theirs: Story): Promise<[EmbeddedStory, EmbeddedStory]> =>
    Promise.all([embedStory(ours, ours.cast, models), embedStory(theirs, [...ours.cast, ...theirs.cast], models)]);
  const renamed = shareNames(...(await embedBoth(reference, candidate)));
  const [ours, theirs] = await embedBoth(renamed.reference, renamed.candidate);
  return { ...renamed, reference: ours, candidate: theirs };
}

/** Names are embedded as pronouns, since a shared name would make any two sentences look alike. */
async function embedStory(story: Story, cast: Character[], { embed }: Models): Promise<EmbeddedStory> {
  const mask = replacePhrases(
    new Map(cast.flatMap(({ name }) => (name ? [[name, HAN.test(name) ? "他" : "he"]] : []))),
  );
  return { ...story, vectors: await embed(story.claims.map(({ text }) => mask(text))) };
}

function quote(story: Story, judged: Judgement[], checks: Check[], other: Story): CheckedClaim[] {
  return story.claims.map(({ written, sentence }, at) => {
    const indices = checks[at]?.evidence.sentences ?? [];
    const evidence = indices.map((index) => other.sentences[index]);
    const gapBefore = (place: number): string =>
      place === 0 ? "" : indices[place] - indices[place - 1] > 1 ? " … " : " ";
    const { verdict, credit, weight, note } = judged[at];
    return {
      text: written,
      event: story.sentences[sentence].event,
      evidence: evidence.map((part, place) => gapBefore(place) + part.written).join("") || null,
      evidenceEvents: evidence.flatMap(({ event }) => event ?? []),
      verdict,
      credit: round(credit, 4),
      weight: round(weight, 4),
      note,
    };
  });
}
