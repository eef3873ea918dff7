import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { findSources } from "../../datasets/find-sources.js";
import { readRows } from "../../datasets/read-rows.js";
import { describePlace } from "../../datasets/rows.js";
import { REPORT_VERSION } from "../../jobs/output/row-ledger.js";
import { readReport } from "../../jobs/state/status.js";
import { RecapkitError } from "../../support/errors.js";
import { isEvaluation } from "../folders.js";
import { ITEMS_FILE, type Item } from "../items.js";

const count = z.number().nonnegative();
/** One line of `items.jsonl`. The `Item` type explains its fields. */
const itemSchema = z.object({
  id: z.string(),
  key: z.string(),
  cluster: z.string(),
  type: z.string(),
  question: z.string(),
  gold: z.string().nullable(),
  scores: z.record(z.string(), z.number()),
  verdicts: z.object({ correct: count, wrong: count, unparsed: count, graded: count, ungraded: count, failed: count }),
  correct_peaks: z.object({ evicted: z.array(count), full: z.array(count) }).optional(),
});
const reportSchema = z.object({
  job: z.string(),
  status: z.string(),
  model: z.string().nullable(),
  settings: z.record(z.string(), z.unknown()),
  /** How the run differs from the paper's protocol. */
  departures: z.array(
    z.union([
      z.string().transform((message) => ({ kind: "", message })),
      z.object({ kind: z.string(), message: z.string() }),
    ]),
  ),
  judges: z.array(z.string()).default([]),
  /** For each metric that depends on a scorer of recapkit's own, that scorer's name. */
  scorers: z.record(z.string(), z.string()).default({}),
  answered_by: z
    .array(
      z.object({
        model: z.string(),
        address: z.string(),
        weights: z.record(z.string(), z.union([z.string(), z.number()])),
      }),
    )
    .default([]),
  /** Absent where the evaluation does not measure the KV cache, and null where it had no response to measure. */
  cache: z.object({ source: z.string(), peak_ratio: z.number() }).nullish(),
});

export interface Run extends z.infer<typeof reportSchema> {
  folder: string;
  items: Item[];
}

/** Reads and validates the report and the items of an evaluation's folder. */
export async function readRun(folder: string, signal?: AbortSignal): Promise<Run> {
  const report = readReport(folder);
  const path = join(folder, ITEMS_FILE);
  if (!isEvaluation(report) || !existsSync(path)) {
    const problem =
      report && !isEvaluation(report)
        ? `holds the output of ${(report as { job: string }).job}`
        : "holds no evaluation's results";
    throw new RecapkitError("input_not_found", `${folder} ${problem}. Name the --out of an eval command.`);
  }
  if (report.format_version > REPORT_VERSION)
    throw new RecapkitError("newer_format", `${folder} was made by a later version of recapkit. Upgrade to open it.`);
  const remedy = "Run that evaluation again. Its stored replies are reused, so they cost nothing.";
  const damagedError = (what: string): RecapkitError =>
    new RecapkitError("bad_format", `${what} is damaged. ${remedy}`);
  const summary = reportSchema.safeParse(report).data;
  if (!summary) throw damagedError(`The report in ${folder}`);
  const items: Item[] = [];
  const sources = await findSources([path], { signal });
  for await (const input of readRows(sources, { encoding: "utf-8", expected: ["key"], signal })) {
    const item = "row" in input ? itemSchema.safeParse(input.row).data : undefined;
    if (!item) throw damagedError(describePlace(input.place));
    items.push(item);
  }
  return { ...summary, folder, items };
}
