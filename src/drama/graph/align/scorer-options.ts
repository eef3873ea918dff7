import { z } from "zod";
import { workOptions } from "../../../jobs/work-options.js";
import { classifierOptions } from "../../../models/classifier/options.js";
import { group, type OptionsOf, option, type SettingsOf } from "../../../support/options/declare.js";
import { numberFrom, optionalText } from "../../../support/options/values.js";
import { GENERIC_CALIBRATION, SAGA_THRESHOLDS, type Thresholds } from "./thresholds.js";

const THRESHOLD_NAMES = Object.keys({ ...SAGA_THRESHOLDS, ...GENERIC_CALIBRATION }) as (keyof Thresholds)[];

/** The options for scoring a candidate scene graph against a reference. */
export const scorerOptions = {
  ...group("Alignment", {
    profile: option(z.enum(["robust", "saga"], { error: "must be robust or saga" }).default("robust"), {
      help: "robust checks claims by entailment; saga is the published graph scorer",
    }),
    ...classifierOptions,
    embedder: option(optionalText, {
      help: "a hub model or a folder, or its name at --embedder-url",
      value: "name",
      shownDefault: "a multilingual MiniLM",
    }),
    embedderUrl: option(optionalText, {
      help: "an OpenAI-compatible server to embed with",
      value: "url",
      resume: "ignore",
    }),
    embedderKey: option(z.string().optional(), {
      help: "that server's key",
      value: "key",
      shownDefault: "$RECAPKIT_EMBEDDER_KEY, else the model's key, on its server or OpenAI's only",
      resume: "ignore",
    }),
    thresholds: option(z.partialRecord(z.enum(THRESHOLD_NAMES), numberFrom(-1, 1).optional()).optional(), {
      help: 'in place of the embedder\'s own, such as {"actionFull":0.7}',
    }),
  }),
  threads: workOptions.threads,
};

export type ScorerOptions = OptionsOf<typeof scorerOptions>;
export type ScorerSettings = SettingsOf<typeof scorerOptions>;
