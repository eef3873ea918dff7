import { round } from "../../../support/numbers.js";
import type { VideoMatch } from "../../video/fingerprint/search.js";
import type { Repair } from "../folder/repairs-file.js";

/** Where a search places a missing clip in a possible re-upload. With no `doubt` it is sure, and is used without review. */
export type Finding = Required<Pick<Repair, "start" | "method" | "confidence" | "evidence">> & Pick<Repair, "doubt">;

/**
 * The lowest scores of a sure match, measured by bench/locate.js. The messages in `gradeMatch` say what each one detects.
 * `overhang` is instead a maximum: the seconds of the clip that may fall outside the video.
 */
const SURE = { similarity: 0.85, worst: 0.82, edge: 0.78, motion: 0.55, sharpness: 0.15, overhang: 0.35 };
/** Weighted similarity plus motion must reach `least`. A logo or fast action lowers only one, and a wrong scene both. */
const SURE_COMBINED = { similarityWeight: 3, least: 3.4 };
/** The thresholds for offering a match as doubtful: fair similarity and motion, or very high similarity alone. */
const DOUBTFUL = { similarity: 0.85, motion: 0.45, similarityAlone: 0.97 };

/** Grades a fingerprint match as sure or doubtful. Returns undefined if it is too weak to offer. */
export function gradeMatch(match: VideoMatch, seconds: { clip: number; video: number }): Finding | undefined {
  const { start, similarity, worstSimilarity, edgeSimilarity, motion, sharpness, framing, isMirrored } = match;
  const isFair = similarity >= DOUBTFUL.similarity && motion >= DOUBTFUL.motion;
  if (!isFair && similarity < DOUBTFUL.similarityAlone) return undefined;
  const combined = SURE_COMBINED.similarityWeight * similarity + motion;
  const overhang = Math.max(-start, start + seconds.clip - seconds.video);
  const doubts: [boolean, string][] = [
    [sharpness < SURE.sharpness, "The picture changes too little to place the clip within half a second."],
    [overhang > SURE.overhang, "The video lacks the clip's start or end."],
    [motion < SURE.motion, "It looks the same, but moves differently."],
    [worstSimilarity < SURE.worst || edgeSimilarity < SURE.edge, "Part of the clip is different here."],
    [similarity < SURE.similarity || combined < SURE_COMBINED.least, "The likeness is weak."],
  ];
  return {
    start: Math.max(0, start),
    method: "fingerprint",
    confidence: round((similarity + worstSimilarity + Math.max(0, motion)) / 3, 3),
    doubt: doubts.find(([applies]) => applies)?.[1],
    evidence: {
      look: round(similarity, 3),
      worst_look: round(worstSimilarity, 3),
      motion: round(motion, 3),
      sharpness: round(sharpness, 3),
      framing,
      mirrored: isMirrored,
    },
  };
}
