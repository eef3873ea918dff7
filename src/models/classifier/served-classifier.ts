import type { KeyResolver } from "../keys.js";
import { ClassifierServer, ServerFailure } from "./classifier-server.js";
import type { Classify, Inference } from "./classify.js";
import { openTei } from "./tei.js";
import { openVllm } from "./vllm.js";

/** Far more than prose has. It only keeps a huge text from being sent whole. */
const MAX_CHARS_PER_TOKEN = 16;
const SPECIAL_TOKEN = /\[(?=(?:CLS|SEP|PAD|MASK|UNK)\])|<(?=(?:\/?s|pad|mask|unk)>)/g;

/** Finds out which kind of server is at `url`, and checks that its model can judge entailment. */
export async function openServedClassifier(
  wanted: string | undefined,
  url: string,
  keys: KeyResolver,
  closed: AbortSignal,
): Promise<{ name: string; classify: Classify }> {
  const server = new ClassifierServer(url, keys, closed);
  const model = (await openTei(server, wanted)) ?? (await openVllm(server, wanted));
  if (!model)
    throw new ServerFailure(
      `${server.origin} is neither vLLM nor Text Embeddings Inference: it describes no model at /v1/models or /info.`,
    );
  const prepare = (text: string): string =>
    text
      .slice(0, model.maxTokens * MAX_CHARS_PER_TOKEN)
      // Both servers refuse half of a surrogate pair.
      .replace(/\p{Surrogate}/gu, "\ufffd")
      // Both would read a separator that a caption spells out as a real one.
      .replace(SPECIAL_TOKEN, "$& ");
  return {
    name: model.name,
    async classify(pairs) {
      const answers: Inference[] = [];
      for (let at = 0; at < pairs.length; at += model.maxPairs) {
        const part = pairs
          .slice(at, at + model.maxPairs)
          .map(({ premise, hypothesis }) => ({ premise: prepare(premise), hypothesis: prepare(hypothesis) }));
        answers.push(...(await model.classify(part)));
      }
      return answers;
    },
  };
}
