import { z } from "zod";
import type { Row } from "../../../datasets/rows.js";
import type { AlignmentReport } from "../../../drama/graph/score/alignment-report.js";
import { parseRollout } from "../../../drama/task/rollout.js";
import { RowError } from "../../../support/errors.js";
import type { Column } from "../../api.js";
import type { Folder } from "../../folders/folder.js";
import type { Summary, TableSpec } from "../../table/table-spec.js";
import { toShownAlignment } from "../drama/shown-alignment.js";
import { textOf } from "../fields.js";
import type { FolderContents } from "../kind.js";
import type { RolloutDetail } from "./details.js";

const FORMAT_VERSION = 1;
const score = z.number().nullable().default(null);
/** A user's dataset may hold anything in these columns. */
const text = z
  .unknown()
  .optional()
  .transform((value) => textOf(value ?? ""));

/** A line of `rollouts.jsonl`, as Python's `_sample.py` writes it. `result` is the reward server's. */
const sampledRollout = z.object({
  step: z.number(),
  rollout: z.number(),
  reference: z.object({ video_id: text, question: text, answer: text, options: z.array(z.string()).catch([]) }),
  response: z.string(),
  result: z.object({
    reward: score,
    format: score,
    accuracy: score,
    caption: score,
    precision: score,
    recall: score,
    contradicted_share: score,
    invented_share: score,
    caption_words: score,
    failures: z.array(z.object({ part: z.string(), cause: z.string(), message: z.string() })),
    notes: z.array(z.string()),
    filled: z.object({ reward: z.number() }).optional(),
    alignment: z.looseObject({}).optional(),
  }),
});

const COLUMNS: Column[] = [
  { name: "step", label: "Step", type: "count" },
  { name: "reward", label: "Total reward", type: "decimal" },
  { name: "accuracy", label: "Accuracy", type: "decimal" },
  { name: "caption", label: "Caption reward", type: "decimal" },
  { name: "precision", label: "Precision", type: "decimal" },
  { name: "recall", label: "Recall", type: "decimal" },
  { name: "contradicted_share", label: "Contradicted", type: "share" },
  { name: "invented_share", label: "Invented", type: "share" },
  { name: "caption_words", label: "Words", type: "count" },
  { name: "remark", label: "Remark", type: "category" },
];

function readRollout(row: Row): z.output<typeof sampledRollout> {
  if (Number(row.format_version) > FORMAT_VERSION)
    throw new RowError("newer_format", "It was written by a later version of recapkit. Upgrade to open it.");
  const { data, error } = sampledRollout.safeParse(row);
  if (data) return data;
  const [{ path, message }] = error.issues;
  throw new RowError("bad_format", `It is not a sampled rollout. ${path.join(".")}: ${message}.`);
}

export function summariseRollout(row: Row): Summary {
  const { step, rollout, reference, response, result } = readRollout(row);
  const { failures, notes, filled, alignment, format, ...figures } = result;
  return {
    id: `${step}-${rollout}`,
    title: parseRollout(response).caption || response.trim() || "(empty)",
    search: `${reference.video_id} ${reference.question} ${response}`,
    group: String(step),
    cells: { step, ...figures, remark: failures[0]?.cause ?? notes.at(-1) },
  };
}

function describeRollout(row: Row): RolloutDetail {
  const { step, reference, response, result } = readRollout(row);
  const { reward, accuracy, caption, format, caption_words, filled, failures, notes, alignment } = result;
  const decimal = (value: number | null): string => value?.toFixed(3) ?? "not scored";
  const written = parseRollout(response).caption;
  return {
    step,
    question: reference.question,
    options: reference.options,
    answer: reference.answer,
    videoId: reference.video_id || null,
    facts: [
      ["Total reward", reward === null && filled ? `${decimal(filled.reward)}, imputed` : decimal(reward)],
      ["Accuracy", decimal(accuracy)],
      ["Caption reward", decimal(caption)],
      ["Well-formed", format ? "yes" : "no"],
      ["Words in the caption", String(caption_words ?? "-")],
    ],
    remarks: [
      ...failures.map(({ part, cause, message }) => `The ${part} has no score (${cause}): ${message}`),
      ...notes.map((note) => `Noted by the reward: ${note.replaceAll("_", " ")}.`),
    ],
    response,
    alignment: alignment
      ? toShownAlignment(alignment as unknown as AlignmentReport, written ? { candidate: { caption: written } } : {})
      : null,
  };
}

/** The table of a training's sampled rollouts. Those of one step answer one prompt, and are a group. */
export function rolloutsTable(files: string[]): TableSpec {
  return {
    name: "rollouts",
    label: "Rollouts",
    noun: "rollout",
    titleLabel: "Caption",
    view: "rollout",
    columns: COLUMNS,
    shortcuts: [
      { label: "Latest steps", query: "sort=-step" },
      { label: "Highest reward", query: "sort=-reward" },
      { label: "Most contradicted", query: "sort=-contradicted_share" },
      { label: "Most invented", query: "sort=-invented_share" },
      { label: "Longest", query: "sort=-caption_words" },
    ],
    note: "A sample: the rollouts of one prompt, from steps spread over the run.",
    files,
    expected: ["step", "response"],
    summarise: { module: import.meta.url, run: summariseRollout },
    describe: ({ row }) => describeRollout(row),
  };
}

/** Opens a sample that an adapter wrote in another trainer. */
export function open(folder: Folder): FolderContents {
  return { tables: async () => [rolloutsTable(await folder.dataFiles())] };
}
