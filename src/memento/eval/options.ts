import { z } from "zod";
import { type InputOptions, inputOptions } from "../../datasets/input-options.js";
import { type SamplingOptions, samplingOptions } from "../../evaluation/sampling.js";
import { type ModelOptions, modelOptions } from "../../jobs/model-options.js";
import { type WorkOptions, workOptions } from "../../jobs/work-options.js";
import { flagOf } from "../../support/options/declare.js";
import { nonEmptyText, numberFrom, requiredText, textList, wholeNumber } from "../../support/options/values.js";
import type { EvictionSettings } from "../decode/eviction/eviction.js";
import { evictionOptions } from "../decode/eviction/eviction-options.js";
import { decodeOptions } from "../decode/options.js";
import { PRESET_NAMES, type PresetName } from "./presets.js";

/** The flags of `recapkit memento eval`, in camel case. */
export interface MementoEvalOptions
  extends InputOptions,
    WorkOptions,
    SamplingOptions,
    Partial<EvictionSettings>,
    Omit<ModelOptions, "contextTokens" | "maxOutputTokens"> {
  /** A name on a server, or a GGUF file. With none, the input's own responses are scored. */
  model?: string;
  /** Sets `samples` as the paper does, and says where the run departs from it. */
  preset?: PresetName;
  topK?: number;
  /** A file whose `{{problem}}` is replaced by each problem. */
  prompt?: string;
  /** A system message; none by default. */
  system?: string;
  /** Names or dotted paths, for rows whose shape is not recognised. */
  problemField?: string;
  goldField?: string;
  responseField?: string;
  idField?: string;
  /** The `_eval_all.json` that LiveCodeBench's grader made of this run's `livecodebench.json`. */
  grades?: string | string[];
  /** For a GGUF file, as in `serveMementos`. */
  chatTemplate?: string;
  cacheTokens?: number;
  maxModelLen?: number;
  gpuLayers?: number;
}

/** Names a model's settings, which mean nothing to saved responses. */
const GENERATING = ["baseUrl", "samples", "temperature", "topP", "topK", "maxTokens", "prompt", "system"] as const;
export const LOCAL_ONLY = ["chatTemplate", "cacheTokens", "maxModelLen", "gpuLayers"] as const;

const { chatTemplate, cacheTokens, maxModelLen, gpuLayers } = decodeOptions;

export const mementoEvalOptions = z
  .strictObject({
    ...inputOptions,
    ...workOptions,
    ...modelOptions,
    ...samplingOptions,
    ...evictionOptions,
    chatTemplate,
    cacheTokens,
    maxModelLen,
    gpuLayers,
    out: requiredText,
    threads: wholeNumber(1, 256).optional(),
    timeout: numberFrom(0.01, 86_400).default(3600),
    preset: z
      .preprocess(
        (name) => PRESET_NAMES.find((known) => lettersOf(known) === lettersOf(String(name))) ?? name,
        z.enum(PRESET_NAMES, { error: `must be one of ${PRESET_NAMES.join(", ")}` }),
      )
      .optional(),
    topK: wholeNumber(-1).optional(),
    prompt: nonEmptyText.optional(),
    system: nonEmptyText.optional(),
    problemField: nonEmptyText.optional(),
    goldField: nonEmptyText.optional(),
    responseField: nonEmptyText.optional(),
    idField: nonEmptyText.optional(),
    grades: textList,
  })
  .superRefine((settings, context) => {
    const idle = settings.model ? undefined : GENERATING.find((name) => settings[name] !== undefined);
    if (idle) context.addIssue(`${flagOf(idle)} needs --model. With none, the input's own responses are scored.`);
    if (settings.model && settings.responseField)
      context.addIssue("--response-field is for saved responses. Leave out --model to score them.");
  });

export type MementoEvalSettings = z.infer<typeof mementoEvalOptions>;

function lettersOf(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]/g, "");
}
