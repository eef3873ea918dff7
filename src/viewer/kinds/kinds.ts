import { field, firstField, type Row } from "../../datasets/rows.js";
import { readReport } from "../../jobs/state/status.js";
import { BLOCK_START } from "../../memento/format.js";
import { FIELDS, KNOWN_FIELDS } from "../../memento/traces/fields.js";
import { JOBS } from "../../registry.js";
import type { ViewerKind } from "../folders/folder.js";

/** The field names of all kinds, by which the CSV reader recognises the header line. */
export const EXPECTED_FIELDS: string[] = [...KNOWN_FIELDS, "qid", "video_id", "caption"];

function hasMementos(row: Row): boolean {
  const response = firstField(row, [...FIELDS.response, ...FIELDS.turns])?.value;
  if (field(row, "blocks") !== undefined && firstField(row, ["block_summaries", "summaries"])) return true;
  return JSON.stringify(response ?? "", (_, value) => (typeof value === "bigint" ? 0 : value)).includes(BLOCK_START);
}

function isAboutClips(row: Row): boolean {
  const isGraph = (value: unknown): boolean => field(value, "nodes") !== undefined;
  const isAnnotation = field(row, "video_id") !== undefined && field(row, "question") !== undefined;
  return isAnnotation || isGraph(Object.values(row)[0]);
}

/** The kinds of folder that the viewer has pages for. Data that no job wrote gets the first kind that recognises it. */
export const KINDS: ViewerKind[] = [
  {
    name: "mementos",
    label: "Memento dataset",
    // An export made with --control is a plain-reasoning baseline, with no mementos (summaries of reasoning blocks).
    excludes: (output) => field(readReport(output), "settings.control") === true,
    recognisesRow: hasMementos,
    load: () => import("./mementos/contents.js"),
  },
  {
    name: "drama",
    label: "Video dataset",
    markerFiles: ["gt_graphs.json", "repairs.jsonl"],
    recognisesRow: isAboutClips,
    load: () => import("./drama/contents.js"),
  },
  {
    name: "evaluation",
    label: "Evaluation",
    opensOnOverview: true,
    load: () => import("./evaluation/contents.js"),
  },
  {
    name: "training",
    label: "Training run",
    opensOnOverview: true,
    load: () => import("./training/contents.js"),
  },
  {
    name: "rollouts",
    label: "Sampled rollouts",
    recognisesRow: (row) => row.format === "recapkit-rollouts",
    load: () => import("./training/rollouts.js"),
  },
];

export const PLAIN: ViewerKind = { name: "plain", label: "Rows", load: () => import("./plain.js") };

/** The kind that a job's definition names for its output, or plain rows if it names none. */
export function kindForJob(job: string, output: string): ViewerKind {
  const wanted = JOBS.find(({ name }) => name === job)?.viewerKind;
  return KINDS.find((kind) => kind.name === wanted && !kind.excludes?.(output)) ?? PLAIN;
}
