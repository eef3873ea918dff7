import type { ChatRequest } from "../../models/chat.js";
import { countFrames, detectDroppedFrames, MIN_FRAME_TOKENS } from "../../models/frames.js";
import { estimateTokens } from "../../models/tokenizer.js";
import { sum } from "../../support/numbers.js";
import { type Probe, probeOneWord } from "./truncation-check.js";

/** The most that a server's count of the text is likely to exceed ours, as a ratio, including its chat template. */
const MAX_TEXT_RATIO = 1.3;

/**
 * Whether the server's prompt token count is too low to prove that the request's video frames reached the model. Beside a
 * long text, a few frames add fewer tokens than two tokenizers may disagree by, so `lacksFrames` must then decide.
 */
export function mayLackFrames({ messages }: ChatRequest, serverTokens: number): boolean {
  const frames = countFrames(messages.filter(({ isVideo }) => !isVideo));
  if (serverTokens === 0 || frames === 0) return false;
  const textTokens = countTextTokens(messages);
  if (detectDroppedFrames(serverTokens, textTokens, frames)) return false;
  return serverTokens < MAX_TEXT_RATIO * textTokens + frames * MIN_FRAME_TOKENS;
}

/** Resends the text alone. If the server's count barely drops, it had ignored the frames, unless its count never varies. */
export async function lacksFrames(request: ChatRequest, serverTokens: number, probe: Probe): Promise<boolean> {
  const messages = request.messages.map(({ role, content }) => ({ role, content }));
  const withoutFrames = await probe({ ...request, messages }, countTextTokens(messages));
  if (!withoutFrames || serverTokens - withoutFrames >= countFrames(request.messages) * MIN_FRAME_TOKENS) return false;
  return (await probeOneWord(request, probe)) !== serverTokens;
}

function countTextTokens(messages: ChatRequest["messages"]): number {
  return sum(messages.map(({ content }) => estimateTokens(content)));
}
