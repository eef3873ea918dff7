import type { Logprobs, PromptLogprobs, TokenLogprob } from "../completion.js";
import type { EncodedPrompt } from "../text/prompt-encoder.js";
import { ReasoningParser } from "../text/reasoning-parser.js";
import type { Vocabulary } from "../text/vocabulary.js";
import { TextOffsets } from "./text-offsets.js";

/** Part of one choice: all of it, or in a stream what was generated since the last event. */
export interface ChoiceDelta {
  text: string;
  logprobs: Logprobs[] | undefined;
  /** In the first part only, if the prompt was scored. */
  promptLogprobs: PromptLogprobs | undefined;
  isLast: boolean;
}

export interface ChoiceSetup {
  prompt: EncodedPrompt;
  vocabulary: Vocabulary;
  isStream: boolean;
  /** The prompt's text, if the reply is to start with it. */
  echo: string | undefined;
  listsPromptLogprobs: boolean;
}

/** What differs between chat completions and completions. */
export interface ResponseFormat {
  idPrefix: string;
  object(isStream: boolean): string;
  /** Returns a function that formats one choice's deltas, called in order. */
  formatter(setup: ChoiceSetup): (delta: ChoiceDelta) => object;
}

export const CHAT_FORMAT: ResponseFormat = {
  idPrefix: "chatcmpl",
  object: (isStream) => (isStream ? "chat.completion.chunk" : "chat.completion"),
  formatter({ prompt, isStream, vocabulary: { piece } }) {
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
  formatter({ prompt, echo, listsPromptLogprobs, vocabulary }) {
    const textOf = ({ token }: { token: number }): string => vocabulary.piece(token).toString();
    const offsets = new TextOffsets(vocabulary);
    // Partial characters all share the key U+FFFD. The reversed copy makes the likeliest one's value win.
    const byText = (top: TokenLogprob[]): object =>
      Object.fromEntries([...top, ...top.toReversed()].map((entry) => [textOf(entry), entry.logprob]));
    const byId = (ranked: PromptLogprobs[number]): object =>
      Object.fromEntries(ranked.map(({ token, ...rest }) => [token, { ...rest, decoded_token: textOf({ token }) }]));
    let unsent = echo ?? "";
    return ({ text, logprobs, promptLogprobs }) => {
      const echoed = (echo === undefined ? [] : (promptLogprobs ?? [])).map((top, at) => {
        const token = prompt.tokens[at];
        return { token, top, logprob: top.find((entry) => entry.token === token)?.logprob ?? null };
      });
      const entries = [...echoed, ...(logprobs ?? [])];
      const whole = unsent + text;
      unsent = "";
      return {
        text: whole,
        logprobs: logprobs
          ? {
              tokens: entries.map(textOf),
              token_logprobs: entries.map(({ logprob }) => logprob),
              top_logprobs: entries.map(({ logprob, top }) => (logprob === null ? null : byText(top))),
              text_offset: [
                ...(echoed.length > 0 ? offsets.ofPrompt([...prompt.tokens], echo ?? "") : []),
                ...logprobs.map(({ token }) => offsets.next(token)),
              ],
            }
          : null,
        ...(listsPromptLogprobs && {
          prompt_logprobs: promptLogprobs?.map((top, at) => (at === 0 ? null : byId(top))),
        }),
      };
    };
  },
};
