import { normalizeEncoding } from "@exodus/bytes/encoding.js";
import { z } from "zod";
import { group, option } from "../support/options/declare.js";
import { relativeToOut } from "../support/options/resume.js";
import { abortSignal, nonEmptyText, noticeCallback, optionalText } from "../support/options/values.js";

export const INPUT_HELP = "files, folders, globs, - or hf:OWNER/NAME; as JSONL, JSON, CSV (also gzipped) or Parquet";

const NO_INPUT = "name at least one file";

/** What every command that reads rows takes. */
export const inputOptions = group("Input", {
  input: option(
    z
      .union([nonEmptyText, z.array(nonEmptyText).min(1, NO_INPUT)], { error: NO_INPUT })
      .transform((given) => [given].flat()),
    { help: INPUT_HELP, cli: "argument", stored: relativeToOut },
  ),
  config: option(optionalText, { help: "config of a dataset repository", value: "name" }),
  split: option(optionalText, {
    help: "split of a dataset repository",
    value: "name",
    shownDefault: "train, where a card names it",
  }),
  // A resumed run may change this, since saved results are keyed by the decoded text and so cannot go stale.
  encoding: option(
    z
      .string()
      .refine((label) => normalizeEncoding(label) !== null, "must be a name such as utf-8, windows-1252 or gbk")
      .default("utf-8"),
    { help: "encoding of text files with no byte-order mark", value: "name", resume: "ignore" },
  ),
  signal: abortSignal,
  onNotice: noticeCallback,
});
