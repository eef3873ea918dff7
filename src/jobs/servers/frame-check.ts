import type { ChatRequest } from "../../models/chat.js";
import { countFrames, FEWEST_FRAME_TOKENS, unseenFault } from "../../models/frames.js";
import { roughTokens } from "../../models/tokenizer.js";
import { sum } from "../../support/numbers.js";
import { countOfOneWord, type Probe } from "./truncation-check.js";

/** Of our own count, with a chat template. */
const MOST_TEXT_SHARE = 1.3;

/** A few frames beside a long text add less to a count than tokenizers differ by. */
export function mayLackFrames({ messages }: ChatRequest, counted: number): boolean {
  const frames = countFrames(messages.filter(({ isVideo }) => !isVideo));
  if (counted === 0 || frames === 0) return false;
  const text = textTokensOf(messages);
  return !unseenFault(counted, text, frames) && counted < MOST_TEXT_SHARE * text + frames * FEWEST_FRAME_TOKENS;
}

/** Sends the text alone, to learn what the frames added to the server's count. */
export async function lacksFrames(request: ChatRequest, counted: number, probe: Probe): Promise<boolean> {
  const messages = request.messages.map(({ role, content }) => ({ role, content }));
  const alone = await probe({ ...request, messages }, textTokensOf(messages));
  if (!alone || counted - alone >= countFrames(request.messages) * FEWEST_FRAME_TOKENS) return false;
  return (await countOfOneWord(request, probe)) !== counted;
}

function textTokensOf(messages: ChatRequest["messages"]): number {
  return sum(messages.map(({ content }) => roughTokens(content)));
}
