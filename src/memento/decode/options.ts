import { z } from "zod";
import { group, option, type SettingsOf } from "../../support/options/declare.js";
import {
  abortSignal,
  jsonObject,
  noticeCallback,
  numberFrom,
  optionalText,
  requiredText,
  wholeNumber,
} from "../../support/options/values.js";
import { maskingConfig } from "../microsoft/masking-config.js";
import { evictionOptions } from "./eviction/eviction-options.js";
import { DEFAULT_SAMPLING } from "./sampling.js";

/** The most stop strings in a request, and the longest. */
const STOP_LIMITS = { strings: 64, chars: 1024 } as const;
const stopString = z.string().max(STOP_LIMITS.chars);

/** Validation shared by the flags and the server's request fields. */
export const samplingValues = {
  temperature: numberFrom(0, 100),
  topP: numberFrom(0, 1),
  topK: wholeNumber(-1),
  maxTokens: wholeNumber(1),
  // Clients send 64-bit seeds, which are past the safe integers.
  seed: z.number({ error: "must be a whole number" }).refine(Number.isInteger, "must be a whole number"),
  stop: z.union([stopString, z.array(stopString).max(STOP_LIMITS.strings)], {
    error: `must be a string or a list of up to ${STOP_LIMITS.strings}, of up to ${STOP_LIMITS.chars} characters each`,
  }),
};

export const DEFAULT_GPU_MEMORY_UTILIZATION = 0.9;

const ENGINES = ["llama.cpp", "vllm"] as const;
export type EngineName = (typeof ENGINES)[number];

/** For each engine: how many sequences are decoded together unless the user says, and the most that it takes. */
export const SLOTS = { "llama.cpp": { usual: 64, most: 256 }, vllm: { usual: 256, most: 2048 } } as const;
export const DEFAULT_SWAP_GB = 4;

const DTYPES = ["auto", "bfloat16", "float16", "float32"] as const;

/** vLLM's flags that `--vllm-args` may not set, each with what to use instead, if there is anything. */
const RESERVED_VLLM_ARGS: Record<string, string | undefined> = {
  ...Object.fromEntries(
    ["model", "dtype", "max_model_len", "tensor_parallel_size", "gpu_memory_utilization", "chat_template"].map(
      (name) => [name, `--${name.replaceAll("_", "-")}`],
    ),
  ),
  max_num_seqs: "--max-num-seqs, or in an evaluation --workers",
  hf_token: "the variable HF_TOKEN",
  ...Object.fromEntries(
    "host port uds api_key config tokenizer generation_config override_generation_config disable_log_stats"
      .split(" ")
      .map((name) => [name, undefined]),
  ),
};

const vllmArgs = jsonObject
  .transform((given) =>
    Object.fromEntries(
      Object.entries(given).map(([name, value]) => [name.replace(/^--/, "").replaceAll("-", "_"), value]),
    ),
  )
  .superRefine((given, context) => {
    for (const [name, instead] of Object.entries(RESERVED_VLLM_ARGS))
      if (name in given)
        context.addIssue(instead ? `in place of ${name}, use ${instead}` : `recapkit sets ${name} itself`);
    if (
      !jsonObject
        .optional()
        .refine((config) => !config?.memento)
        .safeParse(given.additional_config).success
    )
      context.addIssue("additional_config must be an object without memento, which the eviction flags set");
  });

/** How a model is run on this machine. `memento eval` takes these too. An option for one engine has no schema default. */
export const engineOptions = group("Engine", {
  engine: option(z.enum(ENGINES, { error: `must be ${ENGINES.join(" or ")}` }).optional(), {
    help: "what runs the model",
    shownDefault: "vllm for a Hugging Face folder, else llama.cpp",
  }),
  chatTemplate: option(optionalText, { help: "a Jinja template, in place of the model's own", value: "file" }),
  maxModelLen: option(wholeNumber(2, 2 ** 24).optional(), {
    help: "most tokens of prompt and response, evicted or not",
    shownDefault: "the model's",
  }),
  cacheTokens: option(wholeNumber(16, 2 ** 24).optional(), {
    help: "size of the KV cache",
    shownDefault: "fitted to the free memory",
  }),
  gpuMemoryUtilization: option(numberFrom(0.01, 1).optional(), {
    help: "share of the GPU's memory to fill",
    shownDefault: `${DEFAULT_GPU_MEMORY_UTILIZATION}`,
  }),
  gpuLayers: option(wholeNumber(0, 9999).optional(), {
    help: "llama.cpp: layers on the GPU, if there is one",
    shownDefault: "all",
  }),
  python: option(optionalText, {
    help: "vLLM: a Python that has it",
    value: "path",
    shownDefault: "$RECAPKIT_PYTHON, else one that is installed on first use",
  }),
  dtype: option(z.enum(DTYPES, { error: `must be one of ${DTYPES.join(", ")}` }).optional(), {
    help: "vLLM: the number type of the weights and the cache",
    shownDefault: "the model's, but 16 bits on a GPU",
  }),
  tensorParallelSize: option(wholeNumber(1, 64).optional(), {
    help: "vLLM: GPUs to split the model over",
    shownDefault: "1",
  }),
  vllmArgs: option(vllmArgs.optional(), { help: 'vLLM: more of its flags, such as {"enforce_eager": true}' }),
});

/** Shared by `generate` and `serve`. On a server, the sampling and eviction settings are defaults for its requests. */
export const decodeOptions = {
  model: option(requiredText, {
    help: "a GGUF file, a Hugging Face folder, the --out of a training, or with --engine vllm a hub name",
    value: "path",
  }),
  ...engineOptions,
  ...group("Engine", {
    kvCacheDtype: option(z.enum(["f16", "q8_0"], { error: "must be f16 or q8_0" }).optional(), {
      help: "llama.cpp: the cache's number type; q8_0 takes half the memory and gives less exact logits",
      shownDefault: "f16",
    }),
    threads: option(wholeNumber(1, 512).optional(), {
      help: "CPU threads",
      shownDefault: "one for each physical core",
    }),
  }),
  ...evictionOptions,
  blockMaskingConfig: option(jsonObject.pipe(maskingConfig).optional(), {
    help: "the eviction settings in the format of Microsoft's server; a separate flag wins",
    heading: "Eviction",
  }),
  ...group("Sampling", {
    temperature: option(samplingValues.temperature.default(DEFAULT_SAMPLING.temperature), {
      help: "sampling temperature; 0 is greedy",
    }),
    topP: option(samplingValues.topP.default(DEFAULT_SAMPLING.topP), { help: "nucleus sampling's probability mass" }),
    topK: option(samplingValues.topK.default(DEFAULT_SAMPLING.topK), {
      help: "sample from this many of the likeliest tokens; 0 for no limit",
    }),
    maxTokens: option(samplingValues.maxTokens.optional(), {
      help: "most tokens in a response",
      shownDefault: "no limit",
    }),
    seed: option(samplingValues.seed.optional(), {
      help: "makes sampling repeatable",
      value: "n",
      shownDefault: "random",
    }),
  }),
  signal: abortSignal,
  onNotice: noticeCallback,
};

export type DecodeSettings = SettingsOf<typeof decodeOptions>;
