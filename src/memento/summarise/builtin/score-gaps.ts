import { round } from "../../../support/numbers.js";
import { gapAfter } from "../../text/pieces.js";
import { countSharedTerms, extractTerms, type Terms, unionOfTerms } from "./terms.js";

type Cue = [pattern: RegExp, weight: number];

/** Cues at the start of the sentence after a gap. Only the first match counts. */
const OPENINGS: Cue[] = [
  [/^(?:#{1,6} |\*\*|(?:Step|Case|Approach|Method|Option|Part) \w{1,3}\b|\d{1,2}\. +\*\*)/, 1.7],
  [
    /^(?:Alternatively|Another (?:way|approach|idea|thought|method)|Instead|Moving on|Back to|或者|另一种|换个|换一种)/,
    2,
  ],
  [
    /^(?:(?:So|Okay|OK|Alright|Hmm|But|Wait|Now|Next|First|Actually|Just)\W{1,3}){0,3}(?:let me|let's|let us|I'll|I will|(?:I|we) (?:need to|should|want to)|to (?:be sure|make sure|confirm|verify|double-check|find))\b/i,
    1.8,
  ],
  [/^(?:Now|Next|Finally|First|Second|Third|Lastly)\b|^(?:现在|接下来|然后|首先|其次|最后|下面|让我|再来)/, 1.6],
  [/^(?:Wait|Hold on|But wait|Hmm|Oh|Okay|Alright)\b|^(?:等等|等一下|嗯)/, 1.4],
  [
    /^(?:But|However|Maybe|Perhaps|Actually|What (?:if|about)|How|Is there|Suppose|Consider|Recall|I (?:remember|recall|know|think))\b|^(?:但是|不过|另外|此外|也许|假设)/,
    1.2,
  ],
  [
    /^(?:That|This|These|Those|It|Which|And|Because|Then|Similarly|Yes|No|Indeed|Plugging|Substituting|Simplif\w+)\b|^(?:这|也就是|因为|即|同理)/,
    -0.7,
  ],
  [/^(?:[-*•] |[a-z]|\d)/, -0.7],
];

/** Cues at the end of the sentence before a gap. Every match counts. */
const ENDINGS: Cue[] = [
  [/\b(?:[Tt]herefore|[Tt]hus|[Hh]ence|So)\b|\\boxed|\banswer is\b|因此|所以|综上/, 0.5],
  [
    /\b(?:[Cc]orrect|checks out|matches|works|confirms?|consistent|makes sense|as before|[Gg]ood|contradiction|complicated|not helpful)\W{0,4}$|(?:正确|没问题|成立)。$/,
    0.6,
  ],
  [/[:：=,，][*_]*$/, -4],
];

/** A plan or a question belongs in the same block as the work that follows it. */
const ANNOUNCEMENT = /(?:^|[.?!] )(?:\w{2,13}, ){0,2}(?:[Ll]et me|[Ll]et's)\b[^.?!=]{0,120}\.$|[?？]$/;

const GAP_WEIGHT = { paragraph: 1.2, line: 0.4, space: 0 };
const BIAS = -2.7;
/** Numbers on both sides of a gap mean that a calculation continues across it, whatever the layout. */
const CALCULATION_WEIGHT = -1.2;
const ANNOUNCEMENT_WEIGHT = -0.5;
const TOPIC_SHIFT_WEIGHT = 2.4;
/** Cohesion is the share of words that the two sides of a gap have in common. Less than this suggests a new topic. */
const USUAL_COHESION = 0.33;
/** Sentences compared on each side of a gap for a change of vocabulary. */
const TOPIC_WINDOW = 3;

/** Rates each gap between sentences as a place to cut reasoning into blocks, from 0 (mid-thought) to 3 (a major turn). */
export function scoreGaps(sentences: readonly string[]): number[] {
  const terms = sentences.map(extractTerms);
  const windowOf = (from: number, to: number): Terms => unionOfTerms(terms.slice(from, to));
  const windows = sentences.map((_, index) => windowOf(index, index + TOPIC_WINDOW));

  return sentences.slice(1).map((next, gap) => {
    const opening = next.trimStart().slice(0, 80);
    const ending = sentences[gap].trimEnd().slice(-160);
    const behind = gap + 1 >= TOPIC_WINDOW ? windows[gap + 1 - TOPIC_WINDOW] : windowOf(0, gap + 1);
    const ahead = windows[gap + 1];
    const cohesion = (countSharedTerms(behind, ahead) + 1) / (Math.sqrt(behind.length * ahead.length) + 3);

    let evidence = BIAS + GAP_WEIGHT[gapAfter(sentences[gap])] + TOPIC_SHIFT_WEIGHT * (USUAL_COHESION - cohesion);
    evidence += OPENINGS.find(([pattern]) => pattern.test(opening))?.[1] ?? 0;
    for (const [pattern, weight] of ENDINGS) if (pattern.test(ending)) evidence += weight;
    if (/[\d=]\W{0,4}$/.test(ending) && /^[^.?!]{0,24}[\d=]/.test(opening)) evidence += CALCULATION_WEIGHT;
    if (ANNOUNCEMENT.test(ending)) evidence += ANNOUNCEMENT_WEIGHT;
    return round(3 / (1 + Math.exp(-evidence)), 2);
  });
}
