import { MODEL_HEADING, modelOptions } from "../jobs/model-options.js";
import { amend, infoOf, type OptionInfo, option } from "../support/options/declare.js";
import { wholeNumber } from "../support/options/values.js";

// Options of the commands that cut clips or show them to a model.

export const maxHeightOption = option(wholeNumber(32, 8192).default(720), {
  help: "scale taller clips down",
  value: "pixels",
});

/** The shared model options, with `changes` made to those under the "Model" heading. */
export function visionModelOptions(changes: Partial<OptionInfo>): typeof modelOptions {
  const entries = Object.entries(modelOptions).map(([name, schema]) => [
    name,
    infoOf(schema).heading === MODEL_HEADING ? amend(schema, changes) : schema,
  ]);
  return Object.fromEntries(entries);
}
