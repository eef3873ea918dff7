import { RecapkitError } from "../../support/errors.js";
import type { Delimiters } from "./eviction/eviction.js";
import type { Vocabulary } from "./text/vocabulary.js";

/** No token has a negative id, so with these nothing is ever evicted. */
const ABSENT: Delimiters = { blockStart: -1, blockEnd: -2, summaryStart: -3, summaryEnd: -4 };

/** Looks up the ids of the four delimiters. If any is missing, eviction must fail with `missingError`. */
export async function findDelimiters(
  path: string,
  vocabulary: Vocabulary,
  names: string[],
): Promise<{ delimiters: Delimiters; missingError?: RecapkitError }> {
  const ids = await Promise.all(
    names.map(async (name) => {
      const tokens = /^\d+$/.test(name) ? [Number(name)] : await vocabulary.tokenize(name, true);
      return tokens.length === 1 && tokens[0] < vocabulary.size ? tokens[0] : -1;
    }),
  );
  const missing = names.filter((_, index) => ids[index] === -1);
  const [blockStart, blockEnd, summaryStart, summaryEnd] = ids;
  if (missing.length === 0) return { delimiters: { blockStart, blockEnd, summaryStart, summaryEnd } };
  const message = [
    `${path} is not a memento model: it has no single token for ${missing.join(", ")}.`,
    "To train one from its Hugging Face form:",
    "  recapkit memento build traces.jsonl --out out/mementos",
    "  recapkit memento train out/mementos --base MODEL --out out/trained    # writes out/trained/model.gguf",
    "To run this one with nothing evicted, add --keep-last-n-blocks -1.",
  ];
  return { delimiters: ABSENT, missingError: new RecapkitError("not_a_memento_model", message.join("\n")) };
}
