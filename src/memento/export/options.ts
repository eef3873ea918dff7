import { z } from "zod";
import { inputOptions } from "../../datasets/input-options.js";
import { reviewOptions } from "../../datasets/review/review-options.js";
import { workOptions } from "../../jobs/work-options.js";
import { amend, group, option } from "../../support/options/declare.js";
import { relativeToOut } from "../../support/options/resume.js";
import { numberFrom, optionalText, requiredText, textList, wholeNumber } from "../../support/options/values.js";

const offByDefault = z.boolean().default(false);

const outputOptions = group("Output", {
  to: option(z.enum(["trl", "llama-factory", "ms-swift"]), { help: "the trainer whose files to write" }),
  out: option(requiredText, { help: "the folder to write", value: "dir", resume: "ignore" }),
  control: option(offByDefault, { help: "write the same rows as plain reasoning, with no mementos" }),
  overwrite: option(offByDefault, { help: "replace an export that was made with other settings", resume: "ignore" }),
});

const filterOptions = group("Filters", {
  minScore: option(numberFrom(0, 10).optional(), { help: "lowest judge score that any memento of a row may have" }),
  minTokens: option(wholeNumber(0).optional(), { help: "fewest tokens of problem and memento response together" }),
  maxTokens: option(wholeNumber(1).optional(), { help: "most tokens of problem and memento response together" }),
  requireAnswer: option(offByDefault, { help: "leave out rows with no answer after the thinking" }),
  requireCarryOver: option(offByDefault, { help: "leave out rows with a memento that fails the carry-over check" }),
  acceptedOnly: amend(reviewOptions.acceptedOnly, { stored: (isOn) => isOn || undefined }),
  dedupe: option(offByDefault, { help: "keep the first of rows with the same problem and reasoning" }),
  sample: option(wholeNumber(1).optional(), { help: "keep n of the rows that pass the filters" }),
  seed: option(wholeNumber(0).default(0), { help: "chooses the sample" }),
  exclude: option(textList, {
    help: "leave out rows that overlap this INPUT's problems",
    value: "benchmark",
    stored: relativeToOut,
  }),
  excludeField: option(optionalText, { help: "the benchmark's problem field", value: "path", resume: "ignore" }),
});

export const exportOptions = z.strictObject({
  ...outputOptions,
  ...filterOptions,
  // An export is always rewritten whole, so a change in how the input is read cannot mix rows.
  ...group("Input", inputOptions, { resume: "ignore" }),
  input: inputOptions.input,
  ...workOptions,
});

export type MementoExportOptions = z.input<typeof exportOptions>;
export type ExportSettings = z.output<typeof exportOptions>;
