import { z } from "zod";
import { isRow } from "../../../datasets/rows.js";
import { numberFrom, wholeNumber } from "../../../support/options/values.js";
import { evictionFields, requestMasking } from "../../microsoft/masking-config.js";
import { samplingValues } from "../options.js";
import { cacheUse, usage } from "../usage.js";

export const LIMITS = {
  choices: 256,
  alternatives: 20,
  messages: 10_000,
  tokenList: 1024,
  logprobs: 4_000_000,
} as const;

const flag = z.boolean().optional();
const tokenIds = z.array(wholeNumber(0));

/** A field that we do not implement. Ignoring it would change the output, so only its no-op value is accepted. */
const unsupported = (isNoOp: (value: unknown) => boolean, remedy = "Leave it out"): z.ZodType =>
  z.unknown().refine(isNoOp, `is not supported. ${remedy}`).optional();
const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;

/** `vllm_xargs` has no booleans in vLLM's schema, so clients send 0 and 1 too. */
const xargsFlag = z.union([z.boolean(), z.literal([0, 1]).transform(Boolean)], {
  error: "must be true, false, 0 or 1",
});

const vllmXargs = z.object({
  ...evictionFields,
  mask_delimiters: xargsFlag.optional(),
  keep_last_block_for_answer: xargsFlag.optional(),
  restart_mode: xargsFlag.optional(),
  assistant_turns: unsupported(() => false, "This server finds the turns itself"),
});

const shared = {
  model: z.string().optional().describe("Any name: the server has one model."),
  max_tokens: samplingValues.maxTokens.optional(),
  temperature: samplingValues.temperature.optional(),
  top_p: samplingValues.topP.optional(),
  top_k: samplingValues.topK.optional(),
  min_p: numberFrom(0, 1).optional(),
  presence_penalty: numberFrom(-2, 2).optional(),
  frequency_penalty: numberFrom(-2, 2).optional(),
  repetition_penalty: numberFrom(0.01, 10).optional(),
  logit_bias: z.record(z.string().regex(/^\d+$/), numberFrom(-100, 100)).optional(),
  seed: samplingValues.seed.optional(),
  n: wholeNumber(1, LIMITS.choices).optional(),
  stop: samplingValues.stop.optional(),
  stop_token_ids: tokenIds.max(LIMITS.tokenList).optional(),
  ignore_eos: flag,
  skip_special_tokens: flag,
  return_token_ids: flag,
  stream: flag,
  stream_options: z.object({ include_usage: z.boolean().nullish() }).optional(),
  ...evictionFields,
  block_masking_config: requestMasking.optional(),
  vllm_xargs: vllmXargs.optional(),
  response_format: unsupported((format) => (format as { type?: unknown }).type === "text", "Ask for it in the prompt"),
  structured_outputs: unsupported(() => false),
  include_stop_str_in_output: unsupported((includes) => includes === false),
  min_tokens: unsupported((least) => least === 0),
};

/** Clients send null for a field that is not set. */
function withoutNulls<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.infer<Schema>> {
  const strip = (body: unknown): unknown =>
    isRow(body) ? Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null)) : body;
  return z.preprocess(strip, schema) as z.ZodType<z.infer<Schema>>;
}

const message = z.object({
  role: z.enum(["system", "developer", "user", "assistant"]),
  content: z
    .union([z.string(), z.array(z.object({ type: z.literal("text"), text: z.string() }))], {
      error: "must be text, or a list of text parts",
    })
    .nullish(),
  reasoning_content: z.string().nullish(),
  reasoning: z.string().nullish(),
  tool_calls: unsupported((calls) => calls === null || isEmptyList(calls)),
});

export const chatRequest = withoutNulls(
  z
    .object({
      ...shared,
      messages: z.array(message).min(1).max(LIMITS.messages),
      max_completion_tokens: samplingValues.maxTokens.optional(),
      logprobs: flag,
      top_logprobs: wholeNumber(0, LIMITS.alternatives).optional(),
      chat_template_kwargs: z.record(z.string(), z.unknown()).optional(),
      continue_final_message: flag,
      add_generation_prompt: flag,
      prompt_logprobs: unsupported(() => false, "Use /v1/completions"),
      tools: unsupported(isEmptyList),
      functions: unsupported(isEmptyList),
    })
    .refine((request) => !request.continue_final_message || request.messages.at(-1)?.role === "assistant", {
      path: ["continue_final_message"],
      error: "needs a last message from the assistant",
    })
    .refine((request) => request.add_generation_prompt !== false || request.continue_final_message, {
      path: ["add_generation_prompt"],
      error: "can be false only with continue_final_message",
    }),
);

export const textRequest = withoutNulls(
  z
    .object({
      ...shared,
      prompt: z.union([z.string(), z.array(z.string()).min(1), tokenIds.min(1), z.array(tokenIds).min(1)], {
        error: "must be text, token ids, or a list of either",
      }),
      logprobs: wholeNumber(0, LIMITS.alternatives).optional(),
      max_tokens: wholeNumber(0).optional().describe("It may be 0 with echo."),
      echo: flag.describe("Only on vLLM."),
      prompt_logprobs: wholeNumber(0, LIMITS.alternatives).optional().describe("Only on vLLM."),
      suffix: unsupported((suffix) => suffix === ""),
      best_of: unsupported((best) => best === 1, "Use n"),
    })
    .refine((request) => request.max_tokens !== 0 || request.echo, {
      path: ["max_tokens"],
      error: "can be 0 only with echo",
    })
    .refine((request) => request.prompt_logprobs === undefined || !request.stream, {
      path: ["prompt_logprobs"],
      error: "cannot be streamed",
    }),
);

export type SharedRequest = z.infer<z.ZodObject<typeof shared>>;
export type ChatRequest = z.infer<typeof chatRequest>;
export type TextRequest = z.infer<typeof textRequest>;

const responseSchema = (object: string, own: z.ZodRawShape): z.ZodType<object> =>
  z.object({
    id: z.string(),
    object: z.literal(object),
    created: z.number(),
    model: z.string(),
    usage,
    choices: z.array(
      z.object({
        index: z.number(),
        ...own,
        logprobs: z.record(z.string(), z.unknown()).nullable(),
        finish_reason: z.enum(["stop", "length"]),
        ended_by: z.enum(["stop", "max_tokens", "position_limit", "cache_limit"]),
        kv_cache: cacheUse,
        token_ids: tokenIds.optional(),
        prompt_token_ids: tokenIds.optional(),
      }),
    ),
  });

const thinking = z.string().nullable();

export const chatResponse = responseSchema("chat.completion", {
  message: z.object({
    role: z.literal("assistant"),
    content: z.string(),
    reasoning_content: thinking,
    reasoning: thinking,
  }),
});

export const textResponse = responseSchema("text_completion", {
  text: z.string(),
  prompt_logprobs: z
    .array(
      z.record(z.string(), z.object({ logprob: z.number(), rank: z.number(), decoded_token: z.string() })).nullable(),
    )
    .optional(),
});
