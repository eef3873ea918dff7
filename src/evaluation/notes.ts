import { plural } from "../support/text.js";

/** A line for the reader, or false where it does not apply. */
export type Note = string | false | undefined;

export function keepPresent(notes: readonly Note[]): string[] {
  return notes.filter((note) => typeof note === "string");
}

export function overLimitNote(responses: number, maxTokens: number | undefined): Note {
  return responses > 0 && `The server ignores the token limit: ${plural(responses, "response")} ran past ${maxTokens}.`;
}

/** `responses` counts those that were cut off well short of `maxTokens`. */
export function fullContextNote(responses: number, maxTokens: number | undefined): Note {
  return (
    responses > 0 &&
    `The context is likely too short: it cut off ${plural(responses, "response")} well before ${maxTokens} tokens, which lowers the scores. Give the model a longer one, and run again with --overwrite.`
  );
}

/** `typicalSamples` is the most common number of samples per item, and `noun` is what the items are called. */
export function fewSamplesNote(noun: string, ks: readonly number[], typicalSamples: number): Note {
  const tooLarge = ks.filter((k) => k > typicalSamples);
  return (
    typicalSamples > 0 && tooLarge.length > 0 && `Most ${noun} have too few samples for k = ${tooLarge.join(", ")}.`
  );
}
