import { LRUCache } from "lru-cache";
import { APIError } from "openai";
import { field, isRow, parseIfJson } from "../datasets/rows.js";
import { CallError, type Chat, type ChatReply, type ChatRequest } from "./chat.js";
import { classifyError, contextBelowLimit, ranOutOfTokens } from "./chat-errors.js";
import { refusedDefaults, withoutFields } from "./default-fields.js";
import { toApiMessage } from "./frames.js";
import { connect, type Endpoint } from "./openai-client.js";
import { parseUsage, readReply } from "./read-reply.js";
import type { Server } from "./server.js";
import { ServedWeightsLookup } from "./weights-probe.js";

const NO_TEXT = { text: "", whole: "", exhaustedForMs: undefined };
/** A server may be started again with a longer context, so its length is soon forgotten. */
const CONTEXT_TTL_MS = 60_000;

/** A chat client for any OpenAI-compatible server. It makes single attempts, and `jobs/` decides on retries. */
export function openAiChat(endpoint: Endpoint): Chat & Required<Pick<Chat, "server">> {
  const { timeoutMs } = endpoint;
  const connection = connect(endpoint);
  const { client, isOpenAi, redact } = connection;
  const post = connection.createJsonPost("/chat/completions");
  const probe = new ServedWeightsLookup(client, redact);
  const refusedFieldsByModel = new Map<string, string[]>();
  const contextByModel = new LRUCache<string, number>({ max: 100, ttl: CONTEXT_TTL_MS });
  let limitField = maxTokensField(isOpenAi);

  const send = async (request: ChatRequest, signal: AbortSignal): Promise<ChatReply & { name?: unknown }> => {
    const sentField = limitField;
    const maxTokens = Math.min(request.maxTokens, contextByModel.get(request.model) ?? Number.POSITIVE_INFINITY);
    // A server that trickles bytes never hits the idle timeout, so the whole call is timed too.
    const call = new AbortController();
    const cancel = (): void => call.abort();
    const timer = setTimeout(cancel, timeoutMs);
    signal.addEventListener("abort", cancel);
    let data: unknown;
    try {
      signal.throwIfAborted();
      const body = JSON.stringify(toRequestBody({ ...request, maxTokens }, sentField));
      const { status, headers, text } = await post(body, call.signal);
      data = parseIfJson(text);
      if (status >= 300) throw new APIError(status, isRow(data) ? (data.error ?? data) : undefined, text, headers);
      // Some gateways send their errors with status 200.
      if (isRow(data) && isRow(data.error) && !data.choices) {
        const code = Number(data.error.code);
        throw new APIError(code >= 400 ? code : 502, data.error, undefined, headers);
      }
      return { ...readReply(data, headers, redact), name: field(data, "model") };
    } catch (error) {
      signal.throwIfAborted();
      if (request.isProbe && parseUsage(data)) return outOfTokensReply(data);
      if (error instanceof CallError) throw error;
      if (!(error instanceof APIError) || error.status >= 500) {
        probe.forget();
        contextByModel.clear();
      }
      // A timeout is returned as a reply, since the server may have done the work and billed it.
      if (call.signal.aborted) return { ...NO_TEXT, ending: "timed_out", usage: undefined };
      if (ranOutOfTokens(error)) return outOfTokensReply(data);
      // vLLM ends a reply when its context is full, yet refuses a limit that is higher than the whole context.
      const context = contextBelowLimit(error);
      if (context && context < maxTokens) {
        contextByModel.set(request.model, context);
        return await send(request, signal);
      }
      const wantsNewField = error instanceof APIError && /use\W+max_completion_tokens/i.test(error.message);
      if (!wantsNewField || sentField !== "max_tokens")
        throw classifyError(error, connection, request.model, parseUsage(data));
      limitField = "max_completion_tokens";
      return await send(request, signal);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", cancel);
    }
  };

  const chat = async (request: ChatRequest, signal: AbortSignal): Promise<ChatReply> => {
    const { model, defaults = [] } = request;
    // Default fields that the server refuses are dropped, and remembered once the request succeeds without them.
    for (let refused = refusedFieldsByModel.get(model) ?? []; ; ) {
      const sent = withoutFields(request, refused);
      try {
        const { name, ...reply } = await send(sent, signal);
        refusedFieldsByModel.set(model, [...new Set([...refused, ...(refusedFieldsByModel.get(model) ?? [])])]);
        if (reply.ending === "timed_out") return reply;
        const dropped = defaults.filter((fieldName) => refused.includes(fieldName));
        return { ...reply, server: describeServer(await probe.current(model), name, dropped, redact) };
      } catch (error) {
        const more = error instanceof CallError ? refusedDefaults(error, sent) : [];
        if (more.length === 0) throw error;
        refused = [...refused, ...more];
      }
    }
  };
  return Object.assign(chat, { server: (model: string) => probe.current(model) });
}

function describeServer(server: Server, name: unknown, refused: string[], redact: (text: string) => string): Server {
  return {
    ...server,
    weights: { ...server.weights, ...(typeof name === "string" && { name: redact(name) }) },
    ...(refused.length > 0 && { refused_fields: refused.toSorted() }),
  };
}

/** An empty, cut-off reply. It stands in for OpenAI's error when thinking has used the whole token limit. */
export function outOfTokensReply(body: unknown): ChatReply {
  return { ...NO_TEXT, ending: "cut_off", usage: parseUsage(body) };
}

/** OpenAI's reasoning models refuse `max_tokens`, while Ollama silently ignores `max_completion_tokens`. */
export function maxTokensField(isOpenAi: boolean): string {
  return isOpenAi ? "max_completion_tokens" : "max_tokens";
}

export function toRequestBody({ model, messages, maxTokens, extra }: ChatRequest, limitField: string): object {
  return { ...extra, model, messages: messages.map(toApiMessage), [limitField]: maxTokens };
}
