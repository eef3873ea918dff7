import { plural } from "../support/text.js";

export function overLimitNote(responses: number, maxTokens: number | undefined): string | false {
  return responses > 0 && `The server ignores the token limit: ${plural(responses, "response")} ran past ${maxTokens}.`;
}

/** `usual` is the number of samples that most `items` have. */
export function fewSamplesNote(items: string, ks: readonly number[], usual: number): string | false {
  const tooLarge = ks.filter((k) => k > usual);
  return usual > 0 && tooLarge.length > 0 && `Most ${items} have too few samples for k = ${tooLarge.join(", ")}.`;
}
