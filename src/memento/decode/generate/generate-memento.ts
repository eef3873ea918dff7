import { randomInt } from "node:crypto";
import { round } from "../../../support/numbers.js";
import { parseOptions } from "../../../support/options/declare.js";
import type { EndReason } from "../completion.js";
import { Decoder } from "../decoder.js";
import type { DecoderInfo } from "../decoder-info.js";
import { ReasoningParser } from "../text/reasoning-parser.js";
import { toFinishReason, toUsage, type Usage } from "../usage.js";
import { type GenerateOptions, generateOptions } from "./options.js";

export interface GenerateReport {
  prompt: string;
  /** All that the model wrote, delimiters included. */
  response: string;
  /** What follows the thinking. */
  answer: string;
  finish_reason: "stop" | "length";
  ended_by: EndReason;
  token_ids: number[];
  usage: Usage;
  /** The seed that was given, or else the random one that was used. */
  seed: number;
  seconds: number;
  model: DecoderInfo;
}

/**
 * Loads a model, answers one prompt with finished blocks evicted, and frees the model. For many, use `serveMementos`.
 *
 * @example const { answer, usage } = await generateMemento({ model: "memento.gguf", prompt: "What is 17 × 23?" });
 */
export async function generateMemento(options: GenerateOptions): Promise<GenerateReport> {
  const settings = parseOptions(generateOptions, options);
  const { system, maxTokens, stop, signal, seed = randomInt(2 ** 31) } = settings;
  const decoder = await Decoder.open(settings, { slots: 1, swapBytes: 0 });
  try {
    const messages = [
      ...(system === undefined ? [] : [{ role: "system", content: system }]),
      { role: "user", content: settings.prompt },
    ];
    const prompt = await decoder.prompts.encode(settings.raw ? settings.prompt : { messages });
    const ids: number[] = [];
    let response = "";
    let cached = prompt.tokens.length;
    const show = (text: string, evicted: number): void => {
      response += text;
      settings.onProgress?.({
        text,
        tokens: ids.length,
        cached_tokens: cached,
        cache_tokens: decoder.engine.cacheTokens,
        full_tokens: prompt.tokens.length + ids.length,
        evicted_tokens: evicted,
      });
    };
    const startedAt = performance.now();
    const completion = await decoder.prepare({
      prompt,
      maxTokens,
      stop,
      signal,
      eviction: decoder.eviction,
      seed: [seed, 0],
      sampling: decoder.sampling,
      onStep({ token, text, cells, evicted }) {
        ids.push(token);
        cached = cells - evicted;
        show(text, evicted);
      },
    })();
    if (completion.finalText) show(completion.finalText, 0);
    return {
      prompt: settings.prompt,
      response,
      answer: new ReasoningParser(prompt.startsIn).push(response, true).content.trim(),
      finish_reason: toFinishReason(completion),
      ended_by: completion.reason,
      token_ids: ids,
      usage: toUsage(prompt.tokens.length, [completion]),
      seed,
      seconds: round((performance.now() - startedAt) / 1000, 3),
      model: decoder.info,
    };
  } finally {
    await decoder.close();
  }
}
