import type { Fault } from "../support/errors.js";
import { plural } from "../support/text.js";
import type { Message } from "./chat.js";

/** The size of a frame sent to a model: 640 × 360. Subtitles stay legible, and it is two of OpenAI's image tiles. */
export const FRAME_PIXELS = 230_400;

/** The typical tokens of one frame and its label. Models differ by a factor of two either way. */
export const FRAME_TOKENS = 440;
/** Half of the fewest tokens that any known vision model uses for an image. */
export const MIN_FRAME_TOKENS = 32;

/** The tokens billed for a frame. gpt-4o-mini bills 33 times as many, so that an image costs as much as on gpt-4o. */
export function billedFrameTokens(model: string): number {
  return /gpt-4o-mini/.test(model) ? 14_200 : /gemini-3/.test(model) ? 1130 : FRAME_TOKENS;
}

export function countFrames(messages: readonly Message[]): number {
  return messages.reduce((total, { frames = [] }) => total + frames.length, 0);
}

export const FRAMES_UNSEEN = "frames_unseen";

/** Detects a gateway that dropped the images but still answered: the server then counts too few prompt tokens. */
export function detectDroppedFrames(
  counted: number | undefined,
  textTokens: number,
  frames: number,
  minTokensPerFrame = MIN_FRAME_TOKENS,
): Fault | undefined {
  if (!counted || frames === 0 || counted >= 0.7 * textTokens + frames * minTokensPerFrame) return undefined;
  const cause = `the video never arrived: the server counted ${counted} prompt tokens for ${plural(frames, "frame")} and their text.`;
  return { cause: FRAMES_UNSEEN, message: `${cause} Check that the model sees images through it.` };
}

/** Converts a message to the chat completions format. Frames become one video part (vLLM), or labelled images. */
export function toApiMessage({ role, content, frames, isVideo }: Message): object {
  if (!frames) return { role, content };
  const frameParts = isVideo
    ? [{ type: "video_url", video_url: { url: `data:video/jpeg;base64,${frames.map(({ jpeg }) => jpeg).join(",")}` } }]
    : frames.flatMap(({ label, jpeg }) => [
        { type: "text", text: label },
        { type: "image_url", image_url: { url: `data:image/jpeg;base64,${jpeg}` } },
      ]);
  return { role, content: [...frameParts, { type: "text", text: content }] };
}
