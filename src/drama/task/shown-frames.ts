import type { Frame } from "../../models/chat.js";
import { FRAME_PIXELS } from "../../models/frames.js";
import { framesAt, sizeWithin } from "../video/frames.js";
import type { Video } from "../video/probe.js";

/** A video's frames at these rising times, as a model is shown them. */
export async function shownFrames(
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
