import { z } from "zod";
import { option } from "../../support/options/declare.js";
import { abortSignal, nonEmptyText, requiredText } from "../../support/options/values.js";

/** The options for comparing two evaluation runs, whose output folders are `a` and `b`. Differences are `b` minus `a`. */
export const compareOptions = z.strictObject({
  a: option(requiredText, { help: "the --out of an evaluation", cli: "argument" }),
  b: option(requiredText, { help: "another of the same kind", cli: "argument" }),
  plot: option(nonEmptyText.regex(/\.svg$/i, "must be a file name that ends in .svg").optional(), {
    help: "draw both runs' accuracy by cache size, as SVG",
    value: "file",
  }),
  signal: abortSignal,
});

export type CompareOptions = z.input<typeof compareOptions>;
