import { z } from "zod";
import { inputOptions } from "../../datasets/input-options.js";
import { modelOptions } from "../../jobs/model-options.js";
import { workOptions } from "../../jobs/work-options.js";
import { flagOf, group, option } from "../../support/options/declare.js";
import { isHigherLimit, onlyWithModel } from "../../support/options/resume.js";
import { numberFrom, optionalText, requiredText, wholeNumber } from "../../support/options/values.js";
import { traceOptions } from "../traces/trace-options.js";

const MEAN_RANGE_ERROR = "must be LOW,HIGH in tokens, such as 400,2000";

export const DEFAULT_JUDGE = "all";

const outputOptions = group("Output", {
  out: option(requiredText, { help: "the dataset folder", value: "dir", resume: "ignore" }),
  format: option(z.enum(["parquet", "jsonl"]).default("parquet"), { help: "format of the data files" }),
  pipelineResults: option(z.boolean().default(false), {
    help: "also write pipeline_results.jsonl, as Microsoft's pipeline does",
    resume: "ignore",
  }),
  overwrite: option(z.boolean().default(false), {
    help: "build the folder again with other settings, reusing stored replies",
    resume: "ignore",
  }),
  limit: option(wholeNumber(1).optional(), { help: "read only the first n traces", resume: isHigherLimit }),
});

const blockOptions = group("Blocks", {
  variancePenalty: option(numberFrom(0, 1000).default(0.5), { help: "weight of uneven block sizes" }),
  minBlockTokens: option(wholeNumber(0).default(200), { help: "smallest block" }),
  /** False removes these limits, so that traces are cut into blocks exactly as in the Memento paper. */
  meanBlockTokens: option(
    z
      .union([z.literal(false), z.tuple([numberFrom(1), numberFrom(1)])], { error: MEAN_RANGE_ERROR })
      .refine((range) => !range || range[0] <= range[1], MEAN_RANGE_ERROR)
      .default([400, 2000]),
    {
      help: "limits on a trace's mean block size",
      value: "low,high",
      parse: (text) => text.split(/[,:-]/).map(Number),
    },
  ),
  maxBlockSize: option(wholeNumber(1).optional(), { help: "most sentences in a block" }),
});

const stageModel = (help: string, shownDefault = "--model"): typeof optionalText =>
  option(optionalText, { help, value: "name", shownDefault });

const stageOptions = group(
  "Stages",
  {
    judge: option(z.enum(["all", "flagged", "none"]).optional(), {
      help: "which mementos the judge sees; flagged, the cheap mode, is those that lost a reused fact",
      shownDefault: DEFAULT_JUDGE,
    }),
    scorer: option(z.enum(["model", "builtin"]).optional(), {
      help: "what rates the gaps between sentences",
      shownDefault: "model, unless --judge is flagged",
    }),
    twoPassScoring: option(z.boolean().default(false), { help: "score twice and take the mean" }),
    maxRewrites: option(wholeNumber(0, 10).default(2), { help: "tries to improve a memento" }),
    scoreThreshold: option(numberFrom(0, 10).default(8), { help: "rewrite a memento that scores less" }),
    rejectBelow: option(numberFrom(0, 10).default(4), {
      help: "fail a trace if a memento still scores less",
      resume: (before, now) => Number(now) < Number(before),
    }),
    scoreModel: stageModel("the model that rates gaps"),
    compressModel: stageModel("the model that writes mementos"),
    judgeModel: stageModel("the model that judges mementos"),
    rewriteModel: stageModel("the model that rewrites mementos", "as --compress-model"),
    prompts: option(optionalText, { help: "folder of prompt files to use in place of the shipped ones", value: "dir" }),
  },
  { stored: onlyWithModel },
);

const NEED_MODEL = ["scoreModel", "compressModel", "judgeModel", "rewriteModel", "judge", "prompts"] as const;

export const buildOptions = z
  .strictObject({
    ...outputOptions,
    ...inputOptions,
    ...traceOptions,
    ...blockOptions,
    ...modelOptions,
    ...stageOptions,
    ...workOptions,
  })
  .superRefine((options, context) => {
    const needsModel = options.scorer === "model" ? "scorer" : NEED_MODEL.find((name) => options[name] !== undefined);
    if (!options.model && needsModel)
      context.addIssue({ code: "custom", message: `${flagOf(needsModel)} needs --model.` });
    if (options.scorer === "builtin" && options.scoreModel) {
      context.addIssue({ code: "custom", message: "--score-model cannot go with --scorer builtin." });
    }
  });

export type MementoBuildOptions = z.input<typeof buildOptions>;
export type BuildSettings = z.output<typeof buildOptions>;

const UNUSED_WITHOUT_MODEL = ["baseUrl", "twoPassScoring", "maxRewrites", "scoreThreshold", "rejectBelow"] as const;

/** Warns of options that have no effect. They are not errors: Microsoft's pipeline takes them without `--model`. */
export function warnOfUnusedOptions(options: MementoBuildOptions): void {
  const { model, twoPassScoring, onNotice } = options;
  const unused = UNUSED_WITHOUT_MODEL.filter((name) => options[name] !== undefined && options[name] !== false);
  if (!model && unused.length > 0)
    onNotice?.(`Warning: with no --model, built-in methods run. Not used: ${unused.map(flagOf).join(", ")}.`);
  if (model && twoPassScoring && chooseScorer(options) === "builtin")
    onNotice?.("Warning: the built-in scorer runs once. For --two-pass-scoring, add --scorer model.");
}

/** Chooses what rates the gaps between sentences, in a build that has a model. */
export function chooseScorer(options: MementoBuildOptions): "model" | "builtin" {
  const { scorer, judge, scoreModel } = options;
  return scorer ?? (judge === "flagged" && !scoreModel ? "builtin" : "model");
}
