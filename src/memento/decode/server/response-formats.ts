import type { Logprobs, TokenLogprob } from "../sampler.js";
import type { EncodedPrompt } from "../text/prompt-encoder.js";
import { ReasoningParser } from "../text/reasoning-parser.js";
import type { Vocabulary } from "../text/vocabulary.js";

/** Part of one choice: all of it, or in a stream what was generated since the last event. */
export interface ChoiceDelta {
  text: string;
  logprobs: Logprobs[] | undefined;
  isLast: boolean;
}

/** What differs between chat completions and completions. */
export interface ResponseFormat {
  idPrefix: string;
  object(isStream: boolean): string;
  /** Returns a function that formats one choice's deltas, called in order. */
  formatter(prompt: EncodedPrompt, isStream: boolean, vocabulary: Vocabulary): (delta: ChoiceDelta) => object;
}

export const CHAT_FORMAT: ResponseFormat = {
  idPrefix: "chatcmpl",
  object: (isStream) => (isStream ? "chat.completion.chunk" : "chat.completion"),
  formatter(prompt, isStream, { piece }) {
    const parser = new ReasoningParser(prompt.startsIn);
    const describe = ({ token, logprob }: TokenLogprob): object => ({
      token: piece(token).toString(),
      logprob,
      bytes: [...piece(token)],
    });
    let isFirst = true;
    return ({ text, logprobs, isLast }) => {
      const { reasoning, content } = parser.push(text, isLast);
      // Some clients read `reasoning_content` and others `reasoning`.
      const thinking = { reasoning_content: reasoning || null, reasoning: reasoning || null };
      const delta = {
        ...(isFirst && { role: "assistant" }),
        ...((content || isFirst) && { content }),
        ...(reasoning && thinking),
      };
      isFirst = false;
      return {
        ...(isStream ? { delta } : { message: { ...delta, ...thinking } }),
        logprobs: logprobs
          ? { content: logprobs.map((entry) => ({ ...describe(entry), top_logprobs: entry.top.map(describe) })) }
          : null,
      };
    };
  },
};

export const TEXT_FORMAT: ResponseFormat = {
  idPrefix: "cmpl",
  object: () => "text_completion",
  formatter(_prompt, _isStream, { piece }) {
    const textOf = ({ token }: { token: number }): string => piece(token).toString();
    let offset = 0;
    const offsetOf = (entry: Logprobs): number => {
      const at = offset;
      offset += textOf(entry).length;
      return at;
    };
    return ({ text, logprobs }) => ({
      text,
      logprobs: logprobs
        ? {
            tokens: logprobs.map(textOf),
            token_logprobs: logprobs.map(({ logprob }) => logprob),
            // Partial characters all share the key U+FFFD. The reversed copy makes the likeliest one's value win.
            top_logprobs: logprobs.map(({ top }) =>
              Object.fromEntries([...top, ...top.toReversed()].map((entry) => [textOf(entry), entry.logprob])),
            ),
            text_offset: logprobs.map(offsetOf),
          }
        : null,
    });
  },
};
