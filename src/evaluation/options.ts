import { z } from "zod";
import { inputOptions } from "../datasets/input-options.js";
import { modelOptions } from "../jobs/model-options.js";
import { amend, group, option } from "../support/options/declare.js";
import { isHigherLimit, onlyWithModel } from "../support/options/resume.js";
import { numberFrom, requiredText, wholeNumber } from "../support/options/values.js";
import { MAX_SAMPLES } from "./statistics/pass-at-k.js";

export const TESTED_MODEL_HEADING = "The model to test";

const outputOptions = group("Output", {
  out: option(requiredText, { help: "the folder for results and stored replies", value: "dir", resume: "ignore" }),
  overwrite: option(z.boolean().default(false), {
    help: "score again with other settings; with none changed, or another server, sample afresh",
    resume: "ignore",
  }),
  limit: option(wholeNumber(1).optional(), {
    help: "evaluate only the first n problems or questions",
    resume: isHigherLimit,
  }),
  k: option(
    z.array(wholeNumber(1, MAX_SAMPLES), "Write whole numbers with commas, such as 1,4,16.").min(1).optional(),
    {
      help: "the values of k to report, with commas",
      value: "list",
      parse: parseNumberList,
      resume: () => true,
    },
  ),
});

const testedModelOptions = group(
  TESTED_MODEL_HEADING,
  {
    model: modelOptions.model,
    baseUrl: modelOptions.baseUrl,
    apiKey: modelOptions.apiKey,
    samples: option(wholeNumber(1, MAX_SAMPLES).optional(), { help: "responses to each item", resume: isHigherLimit }),
    maxTokens: option(wholeNumber(1).optional(), { help: "most tokens in a response" }),
    temperature: modelOptions.temperature,
    topP: option(numberFrom(0, 1).optional(), { help: "nucleus sampling's probability mass" }),
    seed: option(wholeNumber(0).default(0), { help: "the seed from which each sample's own is derived" }),
    extraBody: amend(modelOptions.extraBody, {
      help: 'more request fields; a null leaves one out, as in {"seed":null}',
    }),
    // `maxTokens` limits a response here, so these two have no flag.
    contextTokens: amend(modelOptions.contextTokens, { cli: "none" }),
    maxOutputTokens: amend(modelOptions.maxOutputTokens, { cli: "none" }),
  },
  { stored: onlyWithModel },
);

/** The options that every evaluation takes. Each one amends the defaults that `--help` shows. */
export const evaluationOptions = { ...inputOptions, ...outputOptions, ...modelOptions, ...testedModelOptions };

/** Other text is left as it is, for the schema to refuse. */
function parseNumberList(text: string): unknown {
  return /^[\d,\s]*$/.test(text) ? (text.match(/\d+/g) ?? []).map(Number) : text;
}
