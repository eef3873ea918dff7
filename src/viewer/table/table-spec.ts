import type { RowReview } from "../../datasets/review/decisions.js";
import type { ReviewKind, RowIdentity } from "../../datasets/review/review-kind.js";
import type { Place, Row } from "../../datasets/rows.js";
import type { Portable } from "../../jobs/scheduling/threads.js";
import type { Cell, TableInfo } from "../api.js";

/** What the list knows of a row. */
export interface Summary {
  /** By default, the row's own id or its number. */
  id?: string;
  /** Its start is shown. It is searched, with the id and `search`. */
  title: string;
  search?: string;
  cells: Record<string, Cell>;
  /** What review decisions are stored under. */
  key?: string;
  /** For a table whose decisions follow their rows. */
  identity?: RowIdentity;
  /** For finding rows that belong together, such as the questions on a clip. */
  group?: string;
}

export interface TableRow {
  number: number;
  row: Row;
  place: Place;
}

/** A list of rows in a folder, and how to show one. */
export type TableSpec = TableInfo & RowSource & RowMethods;

export type RowSource = {
  /** Runs on another thread if the files are large. A `RowError` marks the row as faulty. */
  summarise: Portable<[row: Row, place: Place], Summary>;
  /** A change to any of them has the table read again. */
  files: string[];
} & (
  | {
      /** Field names that tell a CSV's header from a title. */
      expected: readonly string[];
    }
  | {
      /** For rows that are not the files' own, such as a clip for each `video_id`. */
      derive(signal: AbortSignal): AsyncIterable<{ row: Row; place: Place }>;
    }
);

interface RowMethods {
  /** For a table whose decisions follow their rows. */
  reviewing?: ReviewKind;
  /** The detail that the table's `view` shows. By default, the row's fields. */
  describe?(row: TableRow, review: RowReview): unknown;

  /** Throws a `RowError` for edits that would leave the row unfit for export. */
  checkEdits?(row: TableRow, edits: Record<string, string>): void;
  /** For a table whose decisions also change another file. It is called before a decision or an undo is stored. */
  applyReview?(row: TableRow, review: RowReview): Promise<void>;
}
