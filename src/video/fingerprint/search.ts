import { setImmediate } from "node:timers/promises";
import type { Video } from "../probe.js";
import { scanVideo } from "../scan.js";
import { pictureArea } from "./bars.js";
import type { Fingerprint } from "./fingerprint.js";
import { type Box, CELLS, centred, FrameSums, RATE, SIDE, WHOLE, within } from "./grid.js";
import { type Fit, Pattern, trackOf } from "./match.js";

/** Where a clip's picture may be in a re-upload's frame. */
export type Framing = "same" | "fitted" | "between_bars" | "zoomed" | "filled";

export interface Sighting extends Fit {
  framing: Framing;
  isMirrored: boolean;
}

/** Bars are found anew for each stretch of this many frames, since a compilation's come and go. */
const STRETCH = 2 * RATE;
const ZOOM = 1.12;

/** With no box, it is found from the frames. */
function framingsOf({ aspect, box }: Fingerprint, video: Video): [Framing, Box | undefined][] {
  const widening = aspect / (video.width / video.height);
  const fitted = centred(Math.min(1, widening), Math.min(1, 1 / widening));
  const filled = centred(Math.max(1, widening), Math.max(1, 1 / widening));
  const change = Math.max(widening, 1 / widening);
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

/** Decodes a video once, and gives the best sighting of each fingerprint, however poor. */
export async function searchVideo(
  video: Video,
  fingerprints: readonly Fingerprint[],
  signal?: AbortSignal,
): Promise<(Sighting | undefined)[]> {
  const framings = fingerprints.map((fingerprint) => framingsOf(fingerprint, video));
  const boxes = new Map(framings.flat().map(([, box]) => [String(box), box]));
  const grids = await readGrids(video, [...boxes.values()], signal);
  const tracks = new Map([...boxes.keys()].map((key, index) => [key, trackOf(grids[index])]));
  const best: (Sighting | undefined)[] = [];
  for (const [index, fingerprint] of fingerprints.entries()) {
    await setImmediate(undefined, { signal });
    const sightings = [false, true].flatMap((isMirrored) => {
      const pattern = new Pattern(fingerprint, isMirrored);
      return framings[index].flatMap(([framing, box]) => {
        const track = tracks.get(String(box));
        const fit = track && pattern.bestFit(track);
        return fit ? [{ ...fit, framing, isMirrored }] : [];
      });
    });
    best.push(sightings.sort((a, b) => b.motion + b.look - a.motion - a.look)[0]);
  }
  return best;
}

async function readGrids(video: Video, boxes: (Box | undefined)[], signal?: AbortSignal): Promise<Uint8Array[]> {
  const parts = boxes.map((): Uint8Array[] => []);
  const sums = new FrameSums();
  const frames: Uint8Array[] = [];
  const flush = (): void => {
    const found = pictureArea(frames.filter((_, index) => index % 4 === 0));
    const grids = boxes.map(() => new Uint8Array(frames.length * CELLS));
    for (const [index, frame] of frames.splice(0).entries()) {
      sums.load(frame);
      for (const [at, box] of boxes.entries()) sums.writeGrid(box ?? found, grids[at], index * CELLS);
    }
    for (const [at, grid] of grids.entries()) parts[at].push(grid);
  };
  await scanVideo(video, { width: SIDE, height: SIDE, pixels: "gray", rate: RATE, signal }, (frame) => {
    if (frames.push(frame.slice()) === STRETCH) flush();
  });
  flush();
  return parts.map((grids) => Buffer.concat(grids));
}
