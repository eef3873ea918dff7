import { round } from "../../../support/numbers.js";
import type { Sighting } from "../../video/fingerprint/search.js";
import type { Repair } from "../folder/repairs-file.js";

/** Where one method puts a clip. With no `doubt`, it is sure. */
export type Finding = Required<Pick<Repair, "start" | "method" | "confidence" | "evidence">> & Pick<Repair, "doubt">;

/** What a match must reach to be applied. bench/locate.js measures the result. */
const SURE = { look: 0.85, worstLook: 0.82, edgeLook: 0.78, motion: 0.55, sharpness: 0.15, overhang: 0.35 };
/** A logo lowers the look and fast action the motion, but a scene that is only similar has both low. */
const SURE_TOGETHER = { lookWeight: 3, least: 3.4 };
/** What it must reach to be offered: a fair look with fair motion, or the very same look. */
const WORTH_OFFERING = { look: 0.85, motion: 0.45, lookAlone: 0.97 };

export function findingOfSighting(
  sighting: Sighting | undefined,
  seconds: { clip: number; video: number },
): Finding | undefined {
  if (!sighting) return undefined;
  const { start, look, worstLook, edgeLook, motion, sharpness, framing, isMirrored } = sighting;
  const isFair = look >= WORTH_OFFERING.look && motion >= WORTH_OFFERING.motion;
  if (!isFair && look < WORTH_OFFERING.lookAlone) return undefined;
  const overhang = Math.max(-start, start + seconds.clip - seconds.video);
  const doubts: [boolean, string][] = [
    [sharpness < SURE.sharpness, "The picture changes too little to place the clip within half a second."],
    [overhang > SURE.overhang, "The video lacks the clip's start or end."],
    [motion < SURE.motion, "It looks the same, but moves differently."],
    [worstLook < SURE.worstLook || edgeLook < SURE.edgeLook, "Part of the clip is different here."],
    [look < SURE.look || SURE_TOGETHER.lookWeight * look + motion < SURE_TOGETHER.least, "The likeness is weak."],
  ];
  return {
    start: Math.max(0, start),
    method: "fingerprint",
    confidence: round((look + worstLook + Math.max(0, motion)) / 3, 3),
    doubt: doubts.find(([holds]) => holds)?.[1],
    evidence: {
      look: round(look, 3),
      worst_look: round(worstLook, 3),
      motion: round(motion, 3),
      sharpness: round(sharpness, 3),
      framing,
      mirrored: isMirrored,
    },
  };
}
