import { cosineTable, dot, type Vector } from "../../../../models/embeddings/cosines.js";
import { takeOneSide } from "../../language/antonyms.js";
import { sharedAroundVerb } from "../../language/content-words.js";
import type { Embedded } from "../alignment.js";
import type { Calibration } from "../thresholds.js";
import type { Happening, Part, Story } from "./prepare-graph.js";

/** Parts of the two stories that stand for one another. Only events come several to a side. */
export interface Match<Matched extends Part = Part> {
  ours: Matched[];
  theirs: Matched[];
  credit: number;
  note: string | null;
}

/** For what another word for the same thing takes off a sentence's cosine, as a share of the ramp. */
const THINGS_ALLOWANCE = 0.25;

/** The share of the way to a cosine of 1 that two texts get from having nearly all their words in common. */
const LIFT = 0.6;

/** Words in common make a hotel room look like a hospital room, so what they add to a cosine is taken out. */
export function withoutLift(cosine: number, sharedShare: number): number {
  return 1 - (1 - cosine) / (1 - LIFT * sharedShare);
}

/** Two embedded stories side by side. "Ours" is the reference. */
export class Comparison {
  readonly ours: Story;
  readonly theirs: Story;
  private readonly sentences: Float64Array;

  constructor(
    readonly reference: Embedded<Story>,
    readonly candidate: Embedded<Story>,
    readonly calibration: Calibration,
  ) {
    this.ours = reference.graph;
    this.theirs = candidate.graph;
    const sentencesOf = ({ graph, vectors }: Embedded<Story>): Vector[] =>
      graph.events.map(({ sentenceAt }) => vectors[sentenceAt]);
    this.sentences = cosineTable(sentencesOf(reference), sentencesOf(candidate));
  }

  cosine(ourText: number, theirText: number): number {
    if (this.ours.texts[ourText] === this.theirs.texts[theirText]) return 1;
    return Math.min(1, dot(this.reference.vectors[ourText], this.candidate.vectors[theirText]));
  }

  /**
   * How alike two events' actions are, on the scale of a cosine. The sentences must agree with their things, so that
   * the object counts, and without them, so that a shared object cannot hide another action.
   */
  likeness(r: Happening, c: Happening): number {
    let likeness = this.sentences[r.index * this.theirs.events.length + c.index];
    if (likeness > 0.99999 || this.ours.texts[r.sentenceAt] === this.theirs.texts[c.sentenceAt]) return 1;
    const { actionFloor, actionFull, chineseShift } = this.calibration;
    const shift = r.isChinese && c.isChinese ? chineseShift : 0;
    const allowed = likeness + THINGS_ALLOWANCE * (actionFull - actionFloor);
    if (r.bareAt !== undefined && c.bareAt !== undefined && allowed - shift > actionFloor)
      likeness = Math.min(allowed, this.cosine(r.bareAt, c.bareAt), 0.999);
    if (likeness - shift <= actionFloor) return likeness - shift;
    const shared = takeOneSide(r.stance.sides, c.stance.sides) ? 0 : sharedAroundVerb(r.frame, c.frame);
    return withoutLift(likeness, shared) - shift;
  }
}

/** Too small to outweigh any evidence. Among equals it pairs first with first, so a graph maps onto itself. */
export function tieBreak(r: Part, c: Part): number {
  return 1e-7 / (1 + Math.abs(r.index - c.index));
}
