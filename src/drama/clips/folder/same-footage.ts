import { sum } from "../../../support/numbers.js";
import type { Fingerprint } from "../../video/fingerprint/fingerprint.js";
import { searchVideo } from "../../video/fingerprint/search.js";
import { probeVideo } from "../../video/probe.js";

/** Two encodings of one cut have a smaller mean difference than this, in grey levels. */
const MAX_MEAN_DIFFERENCE = 3;
/** The limits on a search match. They are looser than those of `drama locate`, so that its sure matches always pass. */
const THRESHOLDS = { seconds: 1, similarity: 0.8, worstSimilarity: 0.7 };

/** Whether a newly cut clip shows the same scene as an earlier fingerprint, which holds tiny grey samples of frames. */
export async function isSameFootage(
  cut: { path: string; fingerprint: Fingerprint },
  known: Fingerprint,
  signal: AbortSignal,
): Promise<boolean> {
  const [newSamples, knownSamples] = [cut.fingerprint, known].map(({ samples }) => [...Buffer.from(samples, "base64")]);
  const distance = sum(newSamples.map((brightness, at) => Math.abs(brightness - knownSamples[at]))) / newSamples.length;
  if (distance < MAX_MEAN_DIFFERENCE) return true;
  const [match] = await searchVideo(await probeVideo(cut.path, signal), [known], signal);
  if (!match || Math.abs(match.start) > THRESHOLDS.seconds) return false;
  return match.similarity >= THRESHOLDS.similarity && match.worstSimilarity >= THRESHOLDS.worstSimilarity;
}
