import { sum } from "../../../support/numbers.js";
import type { Fingerprint } from "../../video/fingerprint/fingerprint.js";
import { searchVideo } from "../../video/fingerprint/search.js";
import { probeVideo } from "../../video/probe.js";

/** In grey levels. Two encodings of one cut differ by less. */
const SAME_CUT = 3;
/** Looser than what `locate` asks, so that this never refuses what that was sure of. */
const ALIKE = { seconds: 1, look: 0.8, worstLook: 0.7 };

/** Whether a newly cut clip shows what an earlier fingerprint of it does. */
export async function isSameFootage(
  cut: { path: string; fingerprint: Fingerprint },
  known: Fingerprint,
  signal: AbortSignal,
): Promise<boolean> {
  const [ours, theirs] = [cut.fingerprint, known].map(({ samples }) => [...Buffer.from(samples, "base64")]);
  const distance = sum(ours.map((light, at) => Math.abs(light - theirs[at]))) / ours.length;
  if (distance < SAME_CUT) return true;
  const [seen] = await searchVideo(await probeVideo(cut.path, signal), [known], signal);
  if (!seen || Math.abs(seen.start) > ALIKE.seconds) return false;
  return seen.look >= ALIKE.look && seen.worstLook >= ALIKE.worstLook;
}
