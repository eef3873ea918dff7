import type { Span } from "../cut.js";
import { parseFraction, type Video } from "../probe.js";
import { scanVideo } from "../scan.js";
import { toShots } from "./boundaries.js";
import { analysisSize } from "./frame.js";
import { FrameAnalyzer } from "./frame-analyzer.js";

/** Decodes a video and returns its shots, which cover it with no gaps. Times are rounded down to milliseconds. */
export async function findShots(video: Video, signal?: AbortSignal, onFrame?: () => void): Promise<Span[]> {
  const size = analysisSize(video);
  const analyzer = new FrameAnalyzer(size, parseFraction(video.rate));
  const { times } = await scanVideo(video, { ...size, pixels: "yuv444p", signal }, (frame) => {
    analyzer.add(frame);
    onFrame?.();
  });
  return toShots(analyzer.features, times, video.duration);
}
