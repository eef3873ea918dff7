import { existsSync } from "node:fs";
import { join } from "node:path";
import { field, firstField, type Row } from "../../datasets/rows.js";
import { readReport } from "../../jobs/state/status.js";
import { BLOCK_START } from "../../memento/format.js";
import { FIELDS, KNOWN_FIELDS } from "../../memento/traces/fields.js";
import type { KindEntry } from "../folders/folder.js";

/** What tells the header of a CSV file of any kind. */
export const EXPECTED_FIELDS: string[] = [...KNOWN_FIELDS, "qid", "video_id", "caption"];

const isControl = (folder: string): boolean => field(readReport(folder), "settings.control") === true;

function hasMementos(row: Row): boolean {
  const said = firstField(row, [...FIELDS.response, ...FIELDS.turns])?.value;
  const isListed =
    field(row, "blocks") !== undefined && firstField(row, ["block_summaries", "summaries"]) !== undefined;
  return (
    isListed || JSON.stringify(said ?? "", (_, value) => (typeof value === "bigint" ? 0 : value)).includes(BLOCK_START)
  );
}

function isAboutClips(row: Row): boolean {
  const isGraph = (value: unknown): boolean => field(value, "nodes") !== undefined;
  const isAnnotation = field(row, "video_id") !== undefined && field(row, "question") !== undefined;
  return isAnnotation || isGraph(Object.values(row)[0]);
}

/** The first that recognises a folder shows it. */
export const KINDS: KindEntry[] = [
  {
    name: "mementos",
    label: "Memento dataset",
    recognises: ({ input, job, sample }) =>
      job === "memento build" || (job === "memento export" && !isControl(input)) || (!!sample && hasMementos(sample)),
    load: () => import("./mementos/contents.js"),
  },
  {
    name: "drama",
    label: "Video dataset",
    recognises: ({ input, job, sample }) =>
      job
        ? ["drama build", "drama fetch", "drama graph"].includes(job)
        : sample
          ? isAboutClips(sample)
          : ["gt_graphs.json", "repairs.jsonl"].some((name) => existsSync(join(input, name))),
    load: () => import("./drama/contents.js"),
  },
  {
    name: "evaluation",
    label: "Evaluation",
    opensOnOverview: true,
    recognises: ({ job }) => job === "memento eval" || job === "drama eval",
    load: () => import("./evaluation/contents.js"),
  },
  {
    name: "training",
    label: "Training run",
    opensOnOverview: true,
    recognises: ({ job }) => job === "memento train" || job === "drama train",
    load: () => import("./training.js"),
  },
];

export const PLAIN: KindEntry = {
  name: "plain",
  label: "Rows",
  recognises: () => true,
  load: () => import("./plain.js"),
};
