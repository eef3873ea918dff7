import { z } from "zod";
import { inputOptions } from "../../../datasets/input-options.js";
import { modelOptions, rewardTemperature } from "../../../jobs/model-options.js";
import { workOptions } from "../../../jobs/work-options.js";
import { amend, group, option } from "../../../support/options/declare.js";
import { isHigherLimit } from "../../../support/options/resume.js";
import { optionalText, requiredText, wholeNumber } from "../../../support/options/values.js";
import { graphPromptOption } from "../../options.js";
import { ID_FIELDS } from "../schema.js";

/** The fields that are searched for a caption, in order. */
export const CAPTION_FIELDS = ["caption", "description", "text"];

export const graphsOptions = z.strictObject({
  ...group("Output", {
    out: option(requiredText, {
      help: "the JSON file of graphs; the run's state, report and failures go in <file>.run",
      value: "file",
      resume: "ignore",
    }),
    overwrite: option(z.boolean().default(false), {
      help: "make the file again with other settings, reusing stored replies",
      resume: "ignore",
    }),
  }),
  ...inputOptions,
  ...group("Input", {
    captionField: option(optionalText, {
      help: "the field that holds the caption",
      value: "path",
      shownDefault: CAPTION_FIELDS.join(", "),
    }),
    idField: option(optionalText, {
      help: "the field that holds the clip's id",
      value: "path",
      shownDefault: `${ID_FIELDS.join(", ")}; else the row's number`,
    }),
    limit: option(wholeNumber(1).optional(), { help: "read only the first n rows", resume: isHigherLimit }),
  }),
  ...modelOptions,
  // The temperature is saved with the run even if no model is used, so that existing run folders still resume.
  temperature: amend(rewardTemperature, { stored: (value) => value }),
  graphPrompt: graphPromptOption,
  ...workOptions,
});

export type GraphsOptions = z.input<typeof graphsOptions>;
export type GraphsSettings = z.output<typeof graphsOptions>;
