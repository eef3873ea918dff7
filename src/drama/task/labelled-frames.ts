import type { Frame } from "../../models/chat.js";
import { FRAME_PIXELS } from "../../models/frames.js";
import { framesAt, sizeWithin } from "../video/frames.js";
import type { Video } from "../video/probe.js";

/** Extracts a video's frames as labelled JPEGs, sized for a vision model. `moments` must be in ascending order of time. */
export async function labelledFrames(
  video: Video,
  moments: readonly { time: number; label: string }[],
  signal: AbortSignal,
): Promise<Frame[]> {
  const images = await framesAt(
    video,
    moments.map(({ time }) => time),
    { size: sizeWithin(video, FRAME_PIXELS), signal },
  );
  return images.map((image, at) => ({ label: moments[at].label, jpeg: image.toString("base64") }));
}
