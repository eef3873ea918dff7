import { z } from "zod";
import { group, type OptionsOf, option } from "../../support/options/declare.js";
import { optionalText } from "../../support/options/values.js";

/** How a row is read as a reasoning trace. Each `resume` tells whether a stopped job may go on with that option changed. */
export const traceOptions = group(
  "Input",
  {
    problemField: option(optionalText, { help: "field with the problem; a path such as meta.question works" }),
    responseField: option(optionalText, { help: "field with tagged thinking and the answer, or with messages" }),
    thinkingField: option(optionalText, { help: "field with the thinking alone" }),
    answerField: option(optionalText, { help: "field with the reply that follows the thinking" }),
    idField: option(optionalText, { help: "field with the row's id" }),
    untagged: option(z.enum(["thinking", "skip"]).optional(), {
      help: "a response with no think tags is all thinking, or is skipped",
      value: "thinking|skip",
      resume: (before) => before !== "thinking",
    }),
    keepUnfinished: option(z.boolean().optional(), {
      help: "keep traces that only look cut off",
      resume: (_, now) => now === true,
    }),
  },
  { value: "path" },
);

export type TraceOptions = OptionsOf<typeof traceOptions>;
