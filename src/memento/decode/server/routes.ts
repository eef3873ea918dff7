import { z } from "zod";
import { getRoute, postRoute, type Route } from "../../../http/routes.js";
import type { Message } from "../text/chat-template.js";
import type { PromptSource } from "../text/prompt-encoder.js";
import type { CompletionHandler } from "./completion-handler.js";
import { CHAT_FORMAT, TEXT_FORMAT } from "./response-formats.js";
import { type ChatRequest, chatRequest, chatResponse, type TextRequest, textRequest, textResponse } from "./schemas.js";

const modelCard = z.object({
  id: z.string(),
  object: z.literal("model"),
  created: z.number(),
  owned_by: z.string(),
  max_model_len: z.number(),
  digest: z.string().describe("Changes with the weights, and with the settings that shape a reply."),
});

export function decodeRoutes(handler: CompletionHandler, name: string, positions: number, digest: string): Route[] {
  const created = Math.floor(Date.now() / 1000);
  const card = { id: name, object: "model" as const, created, owned_by: "recapkit", max_model_len: positions, digest };
  return [
    postRoute({
      path: "/v1/chat/completions",
      summary: "Answer a conversation. With stream, the reply is server-sent events.",
      request: chatRequest,
      reply: chatResponse,
      handle(request, signal) {
        const { messages, chat_template_kwargs: variables, continue_final_message: continuesLast } = request;
        const call = {
          format: CHAT_FORMAT,
          sources: [{ messages: messages.map(toMessage), variables, continuesLast }],
          request: { ...request, max_tokens: request.max_completion_tokens ?? request.max_tokens },
          logprobs: request.logprobs ? (request.top_logprobs ?? 0) : undefined,
        };
        return handler.complete(call, signal);
      },
    }),
    postRoute({
      path: "/v1/completions",
      summary: "Go on from text or token ids, with no chat template. With stream, the reply is server-sent events.",
      request: textRequest,
      reply: textResponse,
      handle(request, signal) {
        const { logprobs, echo, prompt_logprobs: promptLogprobs } = request;
        const sources = toPromptSources(request);
        return handler.complete({ format: TEXT_FORMAT, sources, request, logprobs, echo, promptLogprobs }, signal);
      },
    }),
    getRoute({
      path: "/v1/models",
      summary: "The one model",
      reply: z.object({ object: z.literal("list"), data: z.array(modelCard) }),
      handle: () => ({ object: "list" as const, data: [card] }),
    }),
    getRoute({
      path: "/v1/models/{model}",
      summary: "The one model, by any name",
      reply: modelCard,
      handle: () => card,
    }),
  ];
}

function toMessage({ role, content, reasoning_content, reasoning }: ChatRequest["messages"][number]): Message {
  return {
    role: role === "developer" ? "system" : role,
    content: Array.isArray(content) ? content.map(({ text }) => text).join("\n") : (content ?? ""),
    reasoning_content: reasoning_content ?? reasoning ?? undefined,
  };
}

function toPromptSources({ prompt }: TextRequest): PromptSource[] {
  const isSingle = typeof prompt === "string" || typeof prompt[0] === "number";
  return (isSingle ? [prompt] : prompt) as PromptSource[];
}
