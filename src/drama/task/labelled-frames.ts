import type { Frame } from "../../models/chat.js";
import { FRAME_PIXELS } from "../../models/frames.js";
import { framesAt, sizeWithin } from "../video/frames.js";
import type { Video } from "../video/probe.js";

/** Extracts a video's frames as labelled JPEGs for a vision model. `moments` must be in ascending order of time. */
export async function labelledFrames(
  video: Video,
  moments: readonly { time: number; label: string }[],
  signal: AbortSignal,
  size = sizeWithin(video, FRAME_PIXELS),
): Promise<Frame[]> {
  const times = moments.map(({ time }) => time);
  const images = await framesAt(video, times, { size, signal });
  return images.map((image, at) => ({ label: moments[at].label, jpeg: image.toString("base64") }));
}
