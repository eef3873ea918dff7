import { z } from "zod";
import { type InputOptions, inputOptions } from "../../datasets/input-options.js";
import { type SamplingOptions, samplingOptions } from "../../evaluation/sampling.js";
import { MAX_SAMPLES } from "../../evaluation/statistics/pass-at-k.js";
import { type ModelOptions, modelOptions } from "../../jobs/model-options.js";
import { type WorkOptions, workOptions } from "../../jobs/work-options.js";
import { flagOf } from "../../support/options/declare.js";
import {
  commaList,
  nonEmptyText,
  numberFrom,
  requiredText,
  textList,
  wholeNumber,
} from "../../support/options/values.js";
import { type ScorerOptions, scorerOptions } from "../graph/align/scorer-options.js";
import { SAMPLING } from "../task/task-prompt.js";
import { namedTaskType } from "../task/task-type.js";

export const FRAME_FORMS = ["video", "images"] as const;
export type FrameForm = (typeof FRAME_FORMS)[number];

/** The flags of `recapkit drama eval`, in camel case. */
export interface DramaEvalOptions
  extends InputOptions,
    WorkOptions,
    SamplingOptions,
    ScorerOptions,
    Omit<ModelOptions, "contextTokens" | "maxOutputTokens"> {
  /** The vision model to test. With none, `predictions` are scored, or the input's own. */
  model?: string;
  /** SAGA's prediction files, or the folder of an earlier evaluation. */
  predictions?: string | string[];
  /** The folder of `VIDEO_ID.mp4` files. By default, `clips` in the input's folder. */
  clips?: string;
  /** Any of `mc`, `oe` and `summary`; all by default. */
  only?: string | string[];
  /** Send no video, and ask for no summaries. */
  blind?: boolean;
  /** `video` for vLLM, else `images`. */
  framesAs?: FrameForm;
  /** 192 by default. */
  maxFrames?: number;
  /** 1 by default. */
  summarySamples?: number;
  /** Files to use in place of the shipped prompts. */
  systemPrompt?: string;
  answerPrompt?: string;
  summaryPrompt?: string;
  graphPrompt?: string;
  /** The words that ask for a summary. */
  summaryRequest?: string;
  /** With none, the built-in judge marks open answers and summaries. */
  judgeModel?: string;
  /** `baseUrl` by default. */
  judgeUrl?: string;
  /** `RECAPKIT_JUDGE_KEY` by default, else the model's key, on its server or OpenAI's only. */
  judgeKey?: string;
  judgeExtraBody?: Record<string, unknown>;
  /** By default, `gt_graphs.json` in the input's folder. */
  graphs?: string | string[];
  /** Reads captions into graphs, on the judge's server. The built-in extractor by default. */
  graphModel?: string;
  /** False leaves out the graph reward. */
  graphReward?: boolean;
}

const GENERATING = [
  ...["samples", "summarySamples", "temperature", "topP", "maxTokens", "clips", "blind", "framesAs", "maxFrames"],
  ...["systemPrompt", "summaryRequest"],
] as const;

const text = nonEmptyText.optional();

export const dramaEvalOptions = z
  .strictObject({
    ...inputOptions,
    ...workOptions,
    ...modelOptions,
    ...samplingOptions,
    ...scorerOptions,
    out: requiredText,
    timeout: numberFrom(0.01, 86_400).default(600),
    predictions: textList,
    graphs: textList,
    clips: text,
    only: commaList
      .refine((names) => names.every(namedTaskType), "takes mc, oe and summary, with commas")
      .transform((names) => [...new Set(names.flatMap((name) => namedTaskType(name) ?? []))].sort()),
    blind: z.boolean().optional(),
    framesAs: z.enum(FRAME_FORMS, { error: "must be video or images" }).optional(),
    maxFrames: wholeNumber(2, 4 * SAMPLING.maxFrames).optional(),
    summarySamples: wholeNumber(1, MAX_SAMPLES).optional(),
    systemPrompt: text,
    answerPrompt: text,
    summaryPrompt: text,
    graphPrompt: text,
    summaryRequest: text,
    judgeModel: text,
    judgeUrl: text,
    judgeKey: z.string().optional(),
    judgeExtraBody: modelOptions.extraBody,
    graphModel: text,
    graphReward: z.boolean().default(true),
  })
  .superRefine((settings, context) => {
    const isSet = (name: keyof typeof settings): boolean => settings[name] !== undefined && settings[name] !== false;
    const needs = (names: readonly (keyof typeof settings)[], what: string): void => {
      const idle = names.find(isSet);
      if (idle) context.addIssue(`${flagOf(idle)} needs ${what}.`);
    };
    const asksOthers = settings.judgeModel || settings.graphModel;
    if (!settings.model)
      needs([...GENERATING, ...(asksOthers ? [] : (["baseUrl"] as const))], "--model, the model to test");
    if (!settings.judgeModel) needs(["answerPrompt", "summaryPrompt"], "--judge-model");
    if (!asksOthers) needs(["judgeUrl", "judgeExtraBody"], "--judge-model");
    if (!settings.graphModel) needs(["graphPrompt"], "--graph-model");
    if (settings.model && settings.predictions.length > 0)
      context.addIssue("Give --model to generate answers, or --predictions to score saved ones, and not both.");
    if (settings.blind && settings.only.join() === "SUMMARY") context.addIssue("A blind run asks for no summaries.");
  });

export type DramaEvalSettings = z.infer<typeof dramaEvalOptions>;
