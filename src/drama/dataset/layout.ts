import type { Columns } from "../../datasets/columns.js";
import type { Row } from "../../datasets/rows.js";
import { COLUMN_NAMES } from "../annotations/read-annotations.js";
import type { ExtractedGraph } from "../graph/job/map-caption.js";

export const DEFAULT_COLUMNS: Columns = Object.fromEntries(
  COLUMN_NAMES.map((name) => [name, name === "candidates" ? { list: "string" } : "string"]),
);

export const FULL_COLUMNS: Columns = {
  ...DEFAULT_COLUMNS,
  file_name: "string",
  language: "string",
  shot_starts: { list: "float64" },
  cast: { list: "string" },
  answered_by: { list: "int64" },
};

/** All that a dataset holds of one clip. */
export interface DatasetClip {
  id: string;
  /** Its line in `clips.jsonl`. */
  line: Row;
  /** Its question and summary rows, with `FULL_COLUMNS`. */
  rows: Row[];
  /** Its questions that were filtered out, as lines of `dropped.jsonl`. */
  dropped: Row[];
  graph: ExtractedGraph | undefined;
}
