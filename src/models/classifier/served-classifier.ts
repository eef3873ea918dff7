import { RecapkitError } from "../../support/errors.js";
import type { KeyResolver } from "../keys.js";
import { connect } from "../openai-client.js";
import type { Classify } from "./classify.js";

const TIMEOUT_MS = 120_000;

/** A classifier on Text Embeddings Inference. */
export function servedClassifier(
  _name: string | undefined,
  url: string,
  keys: KeyResolver,
): { classify: Classify; close(): Promise<void> } {
  const { createJsonPost, redact } = connect({ baseUrl: url.replace(/\/v1\/?$/, ""), keys, timeoutMs: TIMEOUT_MS });
  const post = createJsonPost("/predict");
  const closing = new AbortController();
  return {
    close: async () => closing.abort(),
    async classify(pairs) {
      const inputs = pairs.map(({ premise, hypothesis }) => [premise, hypothesis]);
      const { status, text } = await post(JSON.stringify({ inputs, truncate: true }), closing.signal);
      if (status !== 200) throw new RecapkitError("classifier_failed", `The classifier failed: ${redact(text)}`);
      return (JSON.parse(text) as { label: string; score: number }[][]).map((scores) => {
        const of = (name: string): number => scores.find(({ label }) => label === name)?.score ?? Number.NaN;
        return { entailment: of("entailment"), contradiction: of("contradiction") };
      });
    },
  };
}
