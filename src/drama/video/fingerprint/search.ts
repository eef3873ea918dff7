import { setImmediate } from "node:timers/promises";
import type { Video } from "../probe.js";
import { scanVideo } from "../scan.js";
import type { Fingerprint } from "./fingerprint.js";
import { type Box, centred, GREY_SCAN, WHOLE, within } from "./grid.js";
import { GridReader } from "./grid-reader.js";
import { FingerprintMatcher, type Match, toTrack } from "./match.js";

/** How a re-upload may have framed the original picture. `fitted` is scaled to fit, and `filled` is cropped to fill. */
export type Framing = "same" | "fitted" | "between_bars" | "zoomed" | "filled";

export interface VideoMatch extends Match {
  framing: Framing;
  isMirrored: boolean;
}

/** The magnification that the `zoomed` framing assumes. */
const ZOOM = 1.12;

/** The boxes in which to look for the clip's picture. An undefined box is detected from the video's bars. */
function possibleFramings({ aspect, box }: Fingerprint, video: Video): [Framing, Box | undefined][] {
  const aspectRatioChange = aspect / (video.width / video.height);
  const fitted = centred(Math.min(1, aspectRatioChange), Math.min(1, 1 / aspectRatioChange));
  const filled = centred(Math.max(1, aspectRatioChange), Math.max(1, 1 / aspectRatioChange));
  const change = Math.max(aspectRatioChange, 1 / aspectRatioChange);
  const framings: [Framing, Box | undefined][] = [
    ["same", within(WHOLE, box)],
    ["between_bars", undefined],
    ["zoomed", within(centred(ZOOM, ZOOM), box)],
  ];
  // The bars around a fitted picture may be of any colour, or blurred, or hold a title.
  if (change > 1.03) framings.push(["fitted", within(fitted, box)]);
  if (change > 1.03 && change < 1.25) framings.push(["filled", within(filled, box)]);
  return framings;
}

/** Looks in a video for clips, each given as a fingerprint of sampled frames. Returns each best match, however poor. */
export async function searchVideo(
  video: Video,
  fingerprints: readonly Fingerprint[],
  signal?: AbortSignal,
): Promise<(VideoMatch | undefined)[]> {
  const framings = fingerprints.map((fingerprint) => possibleFramings(fingerprint, video));
  const boxes = new Map(framings.flat().map(([, box]) => [String(box), box]));
  const reader = new GridReader([...boxes.values()]);
  await scanVideo(video, { ...GREY_SCAN, signal }, (frame) => reader.add(frame));
  const grids = reader.end();
  const tracks = new Map([...boxes.keys()].map((key, index) => [key, toTrack(grids[index])]));
  const best: (VideoMatch | undefined)[] = [];
  for (const [index, fingerprint] of fingerprints.entries()) {
    await setImmediate(undefined, { signal });
    const matches = [false, true].flatMap((isMirrored) => {
      const matcher = new FingerprintMatcher(fingerprint, isMirrored);
      return framings[index].flatMap(([framing, box]) => {
        const track = tracks.get(String(box));
        const fit = track && matcher.bestMatch(track);
        return fit ? [{ ...fit, framing, isMirrored }] : [];
      });
    });
    best.push(matches.sort((a, b) => b.motion + b.similarity - a.motion - a.similarity)[0]);
  }
  return best;
}
