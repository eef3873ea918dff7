import type { RowReview } from "../../datasets/review/decisions.js";
import type { ReviewKind, RowIdentity } from "../../datasets/review/review-kind.js";
import type { Place, Row } from "../../datasets/rows.js";
import type { ExportedFunction } from "../../jobs/scheduling/threads.js";
import type { Cell, TableInfo } from "../api.js";

/** What a list shows and searches for one row. */
export interface Summary {
  /** Defaults to the row's own id, or else its number. */
  id?: string;
  /** The list shows the start of the title. A search covers the title, the id and `search`. */
  title: string;
  search?: string;
  /** An undefined cell is stored as null. */
  cells: Partial<Record<string, Cell>>;
  /** The key that review decisions are stored under. */
  key?: string;
  /** Lets a review decision find the row again after it has changed. */
  identity?: RowIdentity;
  /** Rows that belong together, such as the questions on one clip, share a group. */
  group?: string;
}

export interface TableRow {
  number: number;
  row: Row;
  place: Place;
}

/** Declares one table of a folder: its columns, where its rows come from, and how to show and review a row. */
export type TableSpec = TableInfo & RowSource & RowMethods;

export type RowSource = {
  /** Makes a row's list entry, or throws a `RowError` for a faulty row. It is exported for a worker thread to import. */
  summarise: ExportedFunction<[row: Row, place: Place], Summary>;
  /** The table is indexed again when one of these changes. */
  files: string[];
} & (
  | {
      /** The field names by which the CSV reader recognises the header line. */
      expected: readonly string[];
    }
  | {
      /** Computes the rows instead of reading them from `files`: for example, one clip per `video_id`. */
      derive(signal: AbortSignal): AsyncIterable<{ row: Row; place: Place }>;
    }
);

interface RowMethods {
  /** How to identify rows, so that a review decision whose row has since changed can be found and flagged. */
  reviewing?: ReviewKind;
  /** Returns the data for the table's `view`. Defaults to the row's raw fields. */
  describe?(row: TableRow, review: RowReview): unknown;
  /** Throws a `RowError` if the edits would make the row invalid for export. */
  checkEdits?(row: TableRow, edits: Record<string, string>): void;
  /** Copies a verdict to a file that a job reads, such as `repairs.jsonl`, before the decision or undo is stored. */
  applyReview?(row: TableRow, review: RowReview): Promise<void>;
}
