import { z } from "zod";
import { SHARED_LIMITS } from "../../http/limits.js";
import { serverOptions } from "../../http/server-options.js";
import { liveModelOptions, modelOptions } from "../../jobs/model-options.js";
import { amend, group, type OptionsOf, option, type SettingsOf } from "../../support/options/declare.js";
import { numberFrom, optionalText, textList, wholeNumber } from "../../support/options/values.js";
import { scorerOptions } from "../graph/align/scorer-options.js";
import { graphPromptOption } from "../options.js";

const DEFAULT_PORT = 8750;
const REWARD_HEADING = "Reward";

/** The model that judges open-ended answers and summaries. */
export const judgeOptions = group("Judge (with no model, the built-in one compares embeddings)", {
  judgeModel: option(optionalText, {
    help: "the model that judges open-ended answers and summaries",
    value: "name",
    shownDefault: "--model",
  }),
  judgeUrl: option(optionalText, {
    help: "the address of the judge's server",
    value: "url",
    shownDefault: "--base-url",
    resume: "ignore",
  }),
  judgeKey: option(z.string().optional(), {
    help: "that server's key",
    value: "key",
    shownDefault: "$RECAPKIT_JUDGE_KEY, else the model's key, on its server or OpenAI's only",
    resume: "ignore",
  }),
  answerPrompt: option(optionalText, { help: "your own instructions for judging an answer", value: "file" }),
  summaryPrompt: option(optionalText, { help: "your own instructions for grading a summary", value: "file" }),
});

/** How a rollout is scored, and what that may cost. `drama train` passes these on to the server that it starts. */
export const rewardModelOptions = {
  formatWeight: option(numberFrom(0, 1).default(0.1), {
    help: "the format's share of the outcome reward",
    heading: REWARD_HEADING,
  }),
  ...scorerOptions,
  ...liveModelOptions,
  model: amend(liveModelOptions.model, {
    help: "a model on any OpenAI-compatible server, to judge answers; with --profile saga it also extracts graphs",
  }),
  graphPrompt: amend(graphPromptOption, { help: "with --profile saga, your own prompt for extracting a graph" }),
  ...judgeOptions,
  cache: amend(liveModelOptions.cache, {
    help: "the folder that keeps replies and counts their cost",
    shownDefault: "one for the model, in ~/.cache/recapkit",
  }),
  /** Once the limit is reached, requests get 402. */
  maxCost: amend(modelOptions.maxCost, { help: "the most that may be spent, over all runs with that folder" }),
};

export const rewardServerOptions = z.strictObject({
  ...serverOptions(DEFAULT_PORT),
  maxPending: option(wholeNumber(1).default(SHARED_LIMITS.pending), {
    help: "most rollouts in progress; further requests get 429",
    heading: "Server",
  }),
  ...group(REWARD_HEADING, {
    graphs: option(textList, { help: "reference graphs, so that a request needs only a video_id", value: "file" }),
    captionWeight: option(numberFrom(0, 1).default(0.5), { help: "the caption's share of the combined reward" }),
  }),
  ...rewardModelOptions,
});

export type RewardModelOptions = OptionsOf<typeof rewardModelOptions>;
export type RewardModelSettings = SettingsOf<typeof rewardModelOptions>;
export type RewardServerOptions = z.input<typeof rewardServerOptions>;
export type RewardServerSettings = z.output<typeof rewardServerOptions>;
