import { hashOf } from "../../../support/hash.js";
import type { CompletionRequest, Logprobs, PromptLogprobs } from "../completion.js";

/** The one choice of a reply from vLLM's /v1/completions, or of an event in its stream. */
export interface VllmChoice {
  token_ids: number[];
  /** The keys are `token_id:N`. Each entry has the sampled token as well as the likeliest. */
  logprobs: { top_logprobs: Record<string, number>[] } | null;
  prompt_logprobs?: (Record<string, { logprob: number; rank: number }> | null)[];
  finish_reason: string | null;
  stop_reason?: string | number | null;
}

/**
 * A body for vLLM's /v1/completions, but for its length. Token ids go both ways, so vLLM's chat template, detokenizer and
 * reasoning parser play no part. Every sampling field is given, so that none of vLLM's defaults applies.
 */
export function toBody(request: CompletionRequest, endTokens: ReadonlySet<number>, hasPlugin: boolean): object {
  const { prompt, sampling, eviction } = request;
  const turns = prompt.assistantTurns.flatMap(({ start, end }) => (Number.isFinite(end) ? [start, end] : [start]));
  // vLLM refuses a top-p of 0, which leaves only the likeliest token.
  const isGreedy = sampling.topP === 0;
  return {
    prompt: [...prompt.tokens],
    temperature: isGreedy ? 0 : sampling.temperature,
    top_p: isGreedy ? 1 : sampling.topP,
    top_k: sampling.topK,
    min_p: sampling.minP,
    presence_penalty: sampling.presencePenalty,
    frequency_penalty: sampling.frequencyPenalty,
    repetition_penalty: sampling.repetitionPenalty,
    logit_bias: sampling.logitBias.size > 0 ? Object.fromEntries(sampling.logitBias) : undefined,
    seed: Number.parseInt(hashOf(request.seed).slice(0, 13), 16),
    // With these two, a response ends at the same tokens as `ResponseText` ends it.
    ignore_eos: true,
    stop_token_ids: request.ignoreEos ? [] : [...endTokens],
    logprobs: request.logprobs,
    return_token_ids: true,
    return_tokens_as_token_ids: true,
    vllm_xargs: hasPlugin
      ? {
          keep_last_n_blocks: eviction.keepLastNBlocks,
          mask_delimiters: eviction.maskDelimiters,
          keep_last_block_for_answer: eviction.keepLastBlockForAnswer,
          max_block_tokens: eviction.maxBlockTokens,
          assistant_turns: turns,
        }
      : undefined,
  };
}

export function toLogprobs(token: number, listed: Record<string, number>, alternatives: number): Logprobs {
  const top = Object.entries(listed)
    .map(([name, logprob]) => ({ token: Number(name.slice("token_id:".length)), logprob }))
    .sort((a, b) => b.logprob - a.logprob);
  return { token, logprob: listed[`token_id:${token}`], top: top.slice(0, alternatives) };
}

export function toPromptLogprobs({ prompt_logprobs: listed = [] }: VllmChoice): PromptLogprobs {
  return listed.map((entry) =>
    Object.entries(entry ?? {})
      .map(([token, { logprob, rank }]) => ({ token: Number(token), logprob, rank }))
      .sort((a, b) => a.rank - b.rank),
  );
}
