import { setTimeout as sleep } from "node:timers/promises";
import { APIError } from "openai";
import { z } from "zod";
import { isRow, parseIfJson } from "../../datasets/rows.js";
import { messageOf, RecapkitError } from "../../support/errors.js";
import { parseJson } from "../../support/http.js";
import { backoffMs } from "../../support/retry.js";
import { CallError, isRetryable } from "../chat.js";
import { classifyError } from "../chat-errors.js";
import { connect, type Endpoint } from "../openai-client.js";
import type { Server } from "../server.js";
import { ServedWeightsLookup } from "../weights-probe.js";
import type { Embed } from "./vector-cache.js";

const MAX_WAIT_MS = 30_000;
/** vLLM refuses a long text, unless it is asked to read only the start, as the local embedder does. */
const VLLM_TRUNCATION = { truncate_prompt_tokens: -1 };

const reply = z.object({
  data: z.array(z.object({ index: z.number().optional(), embedding: z.custom<number[]>(Array.isArray) })),
  usage: z.object({ prompt_tokens: z.number().positive() }).optional().catch(undefined),
});

/** An error that no other input would avoid, such as a refused key. */
class SetupError extends CallError {}

/** Makes one attempt, and throws a `CallError` if it fails. `tokens` is the server's own count. */
type EmbedOnce = (texts: string[]) => Promise<{ vectors: number[][]; tokens: number | undefined }>;

/** Wraps each attempt, to count its cost and store its vectors. */
export type EmbedWrapper = (texts: string[], attempt: EmbedOnce, server: Server) => ReturnType<Embed>;

/** An embedder that calls any server with OpenAI's embeddings route, with retries. */
export function openAiEmbed(model: string, endpoint: Endpoint, retries: number, wrapper?: EmbedWrapper): Embed {
  const connection = connect(endpoint);
  const { client, redact } = connection;
  const post = connection.createJsonPost("/embeddings");
  const servedWeights = new ServedWeightsLookup(client, redact);
  let needsTruncation = false;
  const attempt: EmbedOnce = async (input) => {
    const truncates = needsTruncation;
    try {
      const body = JSON.stringify({ model, input, encoding_format: "float", ...(truncates && VLLM_TRUNCATION) });
      const { status, headers, text } = await post(body, AbortSignal.timeout(endpoint.timeoutMs));
      if (status >= 300) {
        const data = parseIfJson(text);
        throw new APIError(status, isRow(data) ? (data.error ?? data) : undefined, text, headers);
      }
      const { data: parsed } = reply.safeParse(parseJson(text));
      if (!parsed) throw new Error("the reply is not a list of embeddings");
      if (parsed.data.some(({ embedding }) => embedding.every((value) => value === 0)))
        throw new Error("a vector is all zeros");
      const inOrder = parsed.data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0));
      return { vectors: inOrder.map(({ embedding }) => embedding), tokens: parsed.usage?.prompt_tokens };
    } catch (thrown) {
      servedWeights.forget();
      const error = classifyError(thrown, connection, model);
      const isTooLong = error instanceof CallError && error.kind === "too_long";
      if (isTooLong && !truncates && (await servedWeights.current(model)).weights.owned_by === "vllm") {
        needsTruncation = true;
        return attempt(input);
      }
      throw error instanceof CallError ? error : new SetupError("rejected", messageOf(error));
    }
  };
  return async (texts) => {
    for (let failures = 0; ; failures++) {
      try {
        return wrapper
          ? await wrapper(texts, attempt, await servedWeights.current(model))
          : (await attempt(texts)).vectors;
      } catch (error) {
        if (!(error instanceof CallError)) throw error;
        if (!isRetryable(error.kind) || failures >= retries) {
          const message = `The embedder (--embedder, --embedder-url) failed: ${error.message}`;
          const cause = error instanceof SetupError ? undefined : new CallError(error.kind, message);
          throw new RecapkitError("embedder_failed", message, { cause });
        }
        await sleep(Math.min(error.retryAfterMs ?? backoffMs(failures), MAX_WAIT_MS));
      }
    }
  };
}
