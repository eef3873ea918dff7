import { z } from "zod";
import { evaluationOptions as shared, TESTED_MODEL_HEADING } from "../../evaluation/options.js";
import { MAX_SAMPLES } from "../../evaluation/statistics/pass-at-k.js";
import { workOptions } from "../../jobs/work-options.js";
import { amend, flagOf, group, infoOf, option } from "../../support/options/declare.js";
import { relativeToOut } from "../../support/options/resume.js";
import { commaList, optionalText, textList, wholeNumber } from "../../support/options/values.js";
import { scorerOptions } from "../graph/align/scorer-options.js";
import { clipsOption, graphPromptOption, graphsOption } from "../options.js";
import { judgeOptions } from "../reward/options.js";
import { PAPER } from "../saga/eval/published.js";
import { SAMPLING } from "../task/limits.js";
import { parseTaskType } from "../task/task-type.js";

export const FRAME_FORMS = ["video", "images"] as const;
/** How a clip's frames are sent: as one video, or as separate images. */
export type FrameForm = (typeof FRAME_FORMS)[number];

export const DEFAULT_SPLIT = "test";

/** Training takes the same limit, so that a model is tested on the frames that it was trained on. */
export const frameLimit = wholeNumber(2, 4 * SAMPLING.maxFrames);

/** A resumed run may change these options. A clip whose file or graph then differs is evaluated again. */
const MAY_CHANGE_ON_RESUME = { resume: "ignore" } as const;

const inputOptions = group("Input", {
  input: amend(shared.input, {
    help: "M-Drama's annotations, SAGA's prediction files, or rows of id, reference and predicted caption",
  }),
  config: amend(shared.config, MAY_CHANGE_ON_RESUME),
  split: amend(shared.split, { shownDefault: DEFAULT_SPLIT }),
  clips: amend(clipsOption, MAY_CHANGE_ON_RESUME),
  predictions: option(textList, {
    help: "score SAGA's prediction file, predicted captions by id, or an earlier evaluation's folder",
    value: "path",
    stored: relativeToOut,
  }),
  only: option(
    commaList
      .refine((names) => names.every(parseTaskType), "takes mc, oe and summary, with commas")
      .transform((names) => [...new Set(names.flatMap((name) => parseTaskType(name) ?? []))].sort()),
    {
      help: "the types of question: any of mc, oe and summary, with commas",
      value: "types",
      shownDefault: "all",
      parse: String,
      stored: (types: string[]) => (types.length > 0 ? types : undefined),
    },
  ),
});

const fieldOption = (help: string) => option(optionalText, { help, value: "name", shownDefault: "its usual names" });

const captionOptions = group("Plain captions", {
  idField: fieldOption("the field that joins a prediction to its reference"),
  referenceField: fieldOption("the field with the reference caption"),
  predictionField: fieldOption("the field with the predicted caption"),
});

const SAMPLING_DEFAULT = "the paper's with several samples, else the server's";

const generationOptions = group(TESTED_MODEL_HEADING, {
  samples: amend(shared.samples, { help: "responses to each question", shownDefault: `${PAPER.samples}` }),
  summarySamples: option(wholeNumber(1, MAX_SAMPLES).optional(), {
    help: "summaries of each clip",
    shownDefault: `${PAPER.summarySamples}`,
  }),
  temperature: amend(shared.temperature, { shownDefault: SAMPLING_DEFAULT }),
  topP: amend(shared.topP, { shownDefault: SAMPLING_DEFAULT }),
  maxTokens: amend(shared.maxTokens, { shownDefault: `${PAPER.maxTokens}` }),
  blind: option(z.boolean().optional(), {
    help: "send no video, to see how much is guesswork",
    stored: (isSet) => isSet || undefined,
  }),
  framesAs: option(z.enum(FRAME_FORMS, { error: "must be video or images" }).optional(), {
    help: "send a clip's frames as one video, or as separate images",
    shownDefault: "video for vLLM, else images",
  }),
  maxFrames: option(frameLimit.optional(), { help: "most frames of a clip", shownDefault: `${SAMPLING.maxFrames}` }),
  systemPrompt: option(optionalText, { help: "your own instructions for the model", value: "file" }),
  summaryRequest: option(optionalText, { help: "the words that ask for a summary" }),
});

const graphRewardOptions = group("Graph reward", {
  graphs: amend(graphsOption, MAY_CHANGE_ON_RESUME),
  graphModel: option(optionalText, {
    help: "for --profile saga, the model that extracts graphs, on the judge's server",
    value: "name",
    shownDefault: "the built-in extractor",
  }),
  graphPrompt: graphPromptOption,
  graphReward: option(z.boolean().default(true), { help: "leave out the graph reward", ...MAY_CHANGE_ON_RESUME }),
});

export const dramaEvalOptions = z
  .strictObject({
    ...shared,
    k: amend(shared.k, { shownDefault: `1, ${PAPER.samples} and --samples` }),
    model: amend(shared.model, {
      help: "a vision model on any OpenAI-compatible server; with none, saved predictions are scored",
    }),
    ...inputOptions,
    ...captionOptions,
    ...generationOptions,
    ...judgeOptions,
    judgeModel: amend(judgeOptions.judgeModel, { shownDefault: "the built-in judge" }),
    judgeExtraBody: amend(shared.extraBody, {
      help: "more fields for the judge's requests",
      heading: infoOf(judgeOptions.judgeModel).heading,
    }),
    ...graphRewardOptions,
    ...scorerOptions,
    ...workOptions,
  })
  .superRefine((settings, context) => {
    const refuseAny = (names: string[], needed: string): void => {
      const unused = names.find((name) => (settings[name as keyof typeof settings] ?? false) !== false);
      if (unused) context.addIssue(`${flagOf(unused)} needs ${needed}.`);
    };
    const hasScoringModel = settings.judgeModel || settings.graphModel;
    const needModel = [...Object.keys(generationOptions), "clips", ...(hasScoringModel ? [] : ["baseUrl"])];
    if (!settings.model) refuseAny(needModel, "--model, the model to test");
    if (!settings.judgeModel) refuseAny(["answerPrompt", "summaryPrompt"], "--judge-model");
    if (!hasScoringModel) refuseAny(["judgeUrl", "judgeExtraBody"], "--judge-model");
    if (!settings.graphModel) refuseAny(["graphPrompt"], "--graph-model");
    if (settings.model && settings.predictions.length > 0)
      context.addIssue("Give --model to generate answers, or --predictions to score saved ones, and not both.");
    if (settings.model) refuseAny(Object.keys(captionOptions), "saved captions, and no --model");
    if (settings.blind && settings.only.join() === "SUMMARY") context.addIssue("A blind run asks for no summaries.");
  });

export type DramaEvalOptions = z.input<typeof dramaEvalOptions>;
export type DramaEvalSettings = z.output<typeof dramaEvalOptions>;
