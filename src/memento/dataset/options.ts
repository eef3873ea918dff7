import { z } from "zod";
import { type InputOptions, inputOptions } from "../../datasets/read-rows.js";
import { type ModelOptions, modelOptions } from "../../jobs/model-options.js";
import { type WorkOptions, workOptions } from "../../jobs/work-options.js";
import { flagOf, nonEmptyText, numberFrom, requiredText, wholeNumber } from "../../support/options.js";
import type { TraceOptions } from "../traces/trace.js";

/** The flags of `recapkit memento build`, in camel case. */
export interface MementoBuildOptions extends InputOptions, TraceOptions, ModelOptions, WorkOptions {
  out: string;
  /** `parquet` by default. */
  format?: "parquet" | "jsonl";
  /** Also write the original pipeline's `pipeline_results.jsonl`. */
  pipelineResults?: boolean;
  /** Read only this many traces. */
  limit?: number;
  /** Build a folder again with other settings. Stored replies are reused. */
  overwrite?: boolean;

  /** The weight of uneven block sizes; 0.5 by default. */
  variancePenalty?: number;
  /** 200 by default. */
  minBlockTokens?: number;
  /** Bounds on a trace's mean block; 400 to 2,000 by default. False gives the paper's bare objective. */
  meanBlockTokens?: [number, number] | false;
  /** In sentences. */
  maxBlockSize?: number;

  /** Each is `model` by default, but rewriting follows compressing. */
  scoreModel?: string;
  compressModel?: string;
  judgeModel?: string;
  rewriteModel?: string;
  /** `model` by default, and `builtin` with `judge: "flagged"`. */
  scorer?: "model" | "builtin";
  /** Score twice and take the mean. */
  twoPassScoring?: boolean;
  /** Which mementos the judge sees: `all` by default, or only those `flagged` by the carry-over check. */
  judge?: "all" | "flagged" | "none";
  /** 2 by default. */
  maxRewrites?: number;
  /** A memento under this score is rewritten; 8 by default. */
  scoreThreshold?: number;
  /** A trace fails if a memento stays under this score; 4 by default. */
  rejectBelow?: number;
  /** A folder of prompt files that replace the shipped ones. */
  prompts?: string;
}

const NEED_MODEL = ["scoreModel", "compressModel", "judgeModel", "rewriteModel", "judge", "prompts"] as const;
const MEAN_RANGE = "must be LOW,HIGH in tokens, such as 400,2000";

export const buildOptions = z
  .strictObject({
    ...inputOptions,
    ...workOptions,
    ...modelOptions.shape,
    out: requiredText,
    format: z.enum(["parquet", "jsonl"]).default("parquet"),
    pipelineResults: z.boolean().default(false),
    limit: wholeNumber(1).optional(),
    overwrite: z.boolean().default(false),
    problemField: nonEmptyText.optional(),
    responseField: nonEmptyText.optional(),
    thinkingField: nonEmptyText.optional(),
    answerField: nonEmptyText.optional(),
    idField: nonEmptyText.optional(),
    untagged: z.enum(["thinking", "skip"]).optional(),
    keepUnfinished: z.boolean().optional(),
    variancePenalty: numberFrom(0, 1000).default(0.5),
    minBlockTokens: wholeNumber(0).default(200),
    meanBlockTokens: z
      .union([z.literal(false), z.tuple([numberFrom(1), numberFrom(1)])], { error: MEAN_RANGE })
      .refine((range) => !range || range[0] <= range[1], MEAN_RANGE)
      .default([400, 2000]),
    maxBlockSize: wholeNumber(1).optional(),
    scoreModel: nonEmptyText.optional(),
    compressModel: nonEmptyText.optional(),
    judgeModel: nonEmptyText.optional(),
    rewriteModel: nonEmptyText.optional(),
    scorer: z.enum(["model", "builtin"]).optional(),
    twoPassScoring: z.boolean().default(false),
    judge: z.enum(["all", "flagged", "none"]).optional(),
    maxRewrites: wholeNumber(0, 10).default(2),
    scoreThreshold: numberFrom(0, 10).default(8),
    rejectBelow: numberFrom(0, 10).default(4),
    prompts: nonEmptyText.optional(),
  })
  .superRefine((options, context) => {
    const orphan = options.scorer === "model" ? "scorer" : NEED_MODEL.find((name) => options[name] !== undefined);
    if (!options.model && orphan) context.addIssue({ code: "custom", message: `${flagOf(orphan)} needs --model.` });
    if (options.scorer === "builtin" && options.scoreModel) {
      context.addIssue({ code: "custom", message: "--score-model cannot go with --scorer builtin." });
    }
  });

export type BuildSettings = z.infer<typeof buildOptions>;

const IDLE_WITHOUT_MODEL = ["baseUrl", "twoPassScoring", "maxRewrites", "scoreThreshold", "rejectBelow"] as const;

/** These are not refused, since the original's command line has them with a model that it need not name. */
export function noteIdleOptions(options: MementoBuildOptions): void {
  const { model, twoPassScoring, onNotice } = options;
  const idle = IDLE_WITHOUT_MODEL.filter((name) => options[name] !== undefined && options[name] !== false);
  if (!model && idle.length > 0)
    onNotice?.(`Warning: with no --model, built-in methods run. Not used: ${idle.map(flagOf).join(", ")}.`);
  if (model && twoPassScoring && scorerOf(options) === "builtin")
    onNotice?.("Warning: the built-in scorer runs once. For --two-pass-scoring, add --scorer model.");
}

/** For a build that has a model. */
export function scorerOf({
  scorer,
  judge,
  scoreModel,
}: Pick<MementoBuildOptions, "scorer" | "judge" | "scoreModel">): "model" | "builtin" {
  return scorer ?? (judge === "flagged" && !scoreModel ? "builtin" : "model");
}
