import { z } from "zod";
import { INPUT_HELP } from "../../datasets/input-options.js";
import { evaluationOptions as shared, TESTED_MODEL_HEADING } from "../../evaluation/options.js";
import { timeoutOption } from "../../jobs/model-options.js";
import { workOptions } from "../../jobs/work-options.js";
import { amend, flagOf, group, infoOf, option } from "../../support/options/declare.js";
import { optionalText, textList, wholeNumber } from "../../support/options/values.js";
import { evictionOptions } from "../decode/eviction/eviction-options.js";
import { engineOptions, SLOTS } from "../decode/options.js";
import { DEFAULT_SAMPLING } from "../decode/sampling.js";
import { traceOptions } from "../traces/trace-options.js";
import { PRESET_NAMES, type PresetName } from "./presets.js";

/** Leaves room for a prompt within the Memento paper's context of 32,768 tokens. */
export const DEFAULT_MAX_TOKENS = 30_000;
export const DEFAULT_SAMPLES = 1;

/** How a row is read as a problem and put to the model. The RL command shares these options. */
export const problemOptions = {
  problemField: traceOptions.problemField,
  goldField: amend(traceOptions.problemField, { help: "field with the right answer" }),
  prompt: option(optionalText, {
    help: "your own prompt, with {{problem}} in it; use the same one to train and to evaluate",
    value: "file",
    heading: TESTED_MODEL_HEADING,
  }),
};

const inputOptions = group("Input", {
  input: amend(shared.input, { help: `problems with their gold answers: ${INPUT_HELP}` }),
  split: amend(shared.split, { shownDefault: "test, else train" }),
  preset: option(
    z
      .preprocess(
        (name: PresetName) => PRESET_NAMES.find((known) => looseName(known) === looseName(String(name))) ?? name,
        z.enum(PRESET_NAMES, { error: `must be one of ${PRESET_NAMES.join(", ")}` }),
      )
      .optional(),
    { help: `sample as the paper does for this benchmark: ${PRESET_NAMES.join(", ")}`, value: "name", parse: String },
  ),
  responseField: amend(traceOptions.responseField, { help: "field with saved responses" }),
  idField: traceOptions.idField,
  // This is safe to change on resume: a sample whose grade has changed is scored again.
  grades: option(textList, {
    help: "the _eval_all.json that LiveCodeBench's grader made of this run's code",
    value: "file",
    resume: "ignore",
  }),
});

const samplingOptions = group(TESTED_MODEL_HEADING, {
  samples: amend(shared.samples, { shownDefault: `the preset's, else ${DEFAULT_SAMPLES}` }),
  maxTokens: amend(shared.maxTokens, { shownDefault: `${DEFAULT_MAX_TOKENS}` }),
  temperature: amend(shared.temperature, {
    shownDefault: `${DEFAULT_SAMPLING.temperature}; a default that the server refuses is left out`,
  }),
  topP: amend(shared.topP, { shownDefault: `${DEFAULT_SAMPLING.topP}` }),
  topK: option(wholeNumber(-1).optional(), {
    help: "sample from this many of the likeliest tokens",
    shownDefault: `${DEFAULT_SAMPLING.topK}`,
  }),
  system: option(optionalText, { help: "a system message" }),
});

export const mementoEvalOptions = z
  .strictObject({
    ...shared,
    k: amend(shared.k, { shownDefault: "1, 2, 4 and so on" }),
    model: amend(shared.model, {
      help: "a model to run here, as for memento serve, or one on any OpenAI-compatible server; with none, saved responses are scored",
    }),
    workers: amend(shared.workers, {
      shownDefault: `${shared.workers.parse(undefined)}, or with --engine vllm ${SLOTS.vllm.usual}`,
    }),
    timeout: timeoutOption(3600),
    ...problemOptions,
    ...inputOptions,
    ...samplingOptions,
    // The local model records those that affect a reply, and each stored reply's key includes them.
    ...group("For a model that runs here", engineOptions, { resume: "ignore" }),
    ...evictionOptions,
    ...workOptions,
    // The usual default is removed, so that a local model can pick its own number of threads.
    threads: option(workOptions.threads.unwrap().optional(), infoOf(workOptions.threads)),
  })
  .superRefine((settings, context) => {
    const needModel = ["baseUrl", ...Object.keys(samplingOptions), "prompt"] as (keyof typeof settings)[];
    const unused = settings.model ? undefined : needModel.find((name) => settings[name] !== undefined);
    if (unused) context.addIssue(`${flagOf(unused)} needs --model. With none, the input's own responses are scored.`);
    if (settings.engine && settings.baseUrl) context.addIssue("--engine runs the model here, so leave out --base-url.");
    // A worker must not run code that a job names, and vLLM's flags can name some.
    if (settings.vllmArgs && settings.queue)
      context.addIssue("--vllm-args is not sent to workers. Give it to memento serve, and use --base-url.");
    if (settings.model && settings.responseField)
      context.addIssue("--response-field is for saved responses. Leave out --model to score them.");
  });

export type MementoEvalOptions = z.input<typeof mementoEvalOptions>;
export type MementoEvalSettings = z.output<typeof mementoEvalOptions>;

function looseName(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]/g, "");
}
