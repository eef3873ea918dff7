import type { Completion, Logprobs, PromptLogprobs, Step } from "../completion.js";
import { toCacheUse, toFinishReason } from "../usage.js";
import type { ChoiceDelta } from "./response-formats.js";

/** Buffers the tokens of one choice in an OpenAI response. A slow client gets fewer events, and never blocks decoding. */
export class Choice {
  completion: Completion | undefined;
  promptLogprobs: PromptLogprobs | undefined;
  private text = "";
  private tokens: number[] = [];
  private logprobs: Logprobs[] = [];
  private isFirst = true;

  constructor(
    private readonly index: number,
    private readonly format: (delta: ChoiceDelta) => object,
    private readonly include: { logprobs: boolean; promptIds: Int32Array | undefined },
  ) {}

  add({ token, text, logprobs }: Step): void {
    this.text += text;
    if (this.include.promptIds) this.tokens.push(token);
    if (logprobs) this.logprobs.push(logprobs);
  }

  /** Empties the buffer, and returns its contents as an entry of the response's `choices`. */
  flush(): object {
    const { index, completion, include, isFirst, tokens } = this;
    const text = this.text + (completion?.finalText ?? "");
    const logprobs = include.logprobs ? this.logprobs : undefined;
    this.text = "";
    this.tokens = [];
    this.logprobs = [];
    this.isFirst = false;
    return {
      index,
      ...this.format({
        text,
        logprobs,
        promptLogprobs: isFirst ? this.promptLogprobs : undefined,
        isLast: completion !== undefined,
      }),
      finish_reason: completion ? toFinishReason(completion) : null,
      ...(completion && { ended_by: completion.reason, kv_cache: toCacheUse([completion]) }),
      ...(include.promptIds && { token_ids: tokens, ...(isFirst && { prompt_token_ids: [...include.promptIds] }) }),
    };
  }
}
