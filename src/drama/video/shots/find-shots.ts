import type { Span } from "../cut.js";
import { quotient, type Video } from "../probe.js";
import { scanVideo } from "../scan.js";
import { shotsOf } from "./boundaries.js";
import { FrameMeter } from "./frame-meter.js";
import { pictureSize } from "./picture.js";

/** Shots that follow one another from 0 to the end of the picture. Times are rounded down to the millisecond. */
export async function findShots(video: Video, signal?: AbortSignal, onFrame?: () => void): Promise<Span[]> {
  const size = pictureSize(video);
  const meter = new FrameMeter(size, quotient(video.rate));
  const { times } = await scanVideo(video, { ...size, pixels: "yuv444p", signal }, (frame) => {
    meter.add(frame);
    onFrame?.();
  });
  return shotsOf(meter.measures, times, video.duration);
}
