// The JSON that passes between the viewer's server and its React app. It is private, and may change in any release.
// A reviewer's decision on a row is "lapsed" if the row has since changed or gone. It no longer applies.
import type { RowDecision, RowReview } from "../datasets/review/decisions.js";
import type { Choice } from "../datasets/review/settle.js";
import type { Place } from "../datasets/rows.js";
import type { FolderStatus } from "../jobs/state/status.js";
import type { Fault } from "../support/errors.js";

export type Cell = string | number | null;

/** Every table has this column. It holds the cause of the error, for a row that cannot be read. */
export const FAULT_COLUMN: Column = { name: "fault", label: "Fault", type: "category" };

export interface Column {
  name: string;
  label: string;
  /** A `category` can be filtered by its values. A `share` runs from 0 to 1. */
  type: "text" | "category" | "count" | "decimal" | "share";
  /** A minor column is hidden unless the list is sorted by it. */
  isMinor?: boolean;
  /** If set, the overview draws the column's histogram, with a reference line at each of these published values. */
  histogram?: { label: string; value: number }[];
}

/** A preset link to a sorted or filtered list. `query` is a URL query string: see `ListQuery`. */
export interface Shortcut {
  label: string;
  query: string;
}

export interface TableInfo {
  /** Identifies the table in URLs. */
  name: string;
  label: string;
  /** What one row is, such as "trace". */
  noun: string;
  /** The heading of the title column, such as "Problem". */
  titleLabel: string;
  columns: Column[];
  shortcuts: Shortcut[];
  /** Names the React component that shows one row: a key of `ROW_VIEWS`. */
  view: string;
  /** The `kind` that the table's review decisions are stored with. Absent if its rows cannot be reviewed. */
  reviewKind?: string;
  /** Shown above the list. */
  note?: string;
  /** Shown in place of an empty list. */
  whenEmpty?: string;
}

export interface FolderListing {
  /** Identifies the folder in URLs. */
  name: string;
  path: string;
  kind: string;
  /** Such as "Memento dataset". */
  label: string;
  status: FolderStatus | null;
}

export interface FolderInfo extends FolderListing {
  tables: TableInfo[];
  /** The table to show first, or null to start on the overview. */
  home: string | null;
}

/**
 * A list's search, order and filters. The URL parameters are `q`, `sort=COLUMN` or `sort=-COLUMN`, `review`, `group`,
 * `page`, and for any column `is.COLUMN=VALUE`, `min.COLUMN=N` and `max.COLUMN=N`.
 */
export interface ListQuery {
  search: string;
  sort?: { column: string; isDescending: boolean };
  filters: { column: string; test: "is" | "min" | "max"; value: string | number }[];
  review?: "accepted" | "rejected" | "edited" | "unreviewed" | "lapsed";
  group?: string;
}

export interface ListedRow {
  /** The row's position in the table, from 1. It identifies the row in URLs. */
  number: number;
  id: string;
  title: string;
  cells: Record<string, Cell>;
  review: RowReview | null;
  /** True if the row has changed since it was reviewed, so that the decision no longer applies. */
  isLapsed: boolean;
}

export interface LapsedRows {
  /** How many rows have changed since review, among those that match the list's other filters. */
  changed: number;
  /** How many reviewed rows are no longer in the table, and the ids of the first few. */
  gone: number;
  goneIds: string[];
}

/** How far the background indexing of a table has come. Lists cover only the rows indexed so far. */
export interface IndexProgress {
  rows: number;
  /** The share of the bytes that has been read, from 0 to 1. */
  share: number;
  error: string | null;
}

export interface RowList {
  rows: ListedRow[];
  matches: number;
  pageSize: number;
  indexing: IndexProgress;
  /** True if the files have changed, and these rows come from the old index while a new one is built. */
  isBehind: boolean;
  lapsed: LapsedRows;
}

export interface Histogram {
  /** The bars have equal width and begin at `start`. If `overflows`, the last bar also counts all higher values. */
  start: number;
  width: number;
  counts: number[];
  overflows: boolean;
}

export interface TableStats {
  categories: Record<string, { value: string; rows: number }[]>;
  histograms: Record<string, Histogram>;
  /** The columns that have a value other than 0 in some row. */
  filled: string[];
  review: { unreviewed: number; accepted: number; rejected: number; edited: number; lapsed: number };
  indexing: IndexProgress;
}

export interface OpenedRow<Detail = unknown> {
  number: number;
  id: string;
  place: Place;
  /** The key that review decisions are stored under, or null if the row cannot be reviewed. */
  key: string | null;
  review: RowReview;
  /** The review that the row had before it changed, which no longer applies. */
  lapsed: RowReview | null;
  /** If this is set, `detail` holds the row's raw `Fields`. */
  fault: Fault | null;
  detail: Detail;
}

/** A row's raw fields as text: the fallback where a table has no view of its own. */
export type Fields = { name: string; text: string }[];

export interface Neighbours {
  previous: number | null;
  next: number | null;
  /** The row's position in the filtered list, from 1, or null if the filters exclude it. */
  position: number | null;
  matches: number;
  /** The page of the list that has the row, or would have it. */
  page: number;
}

export type Verdict = "accept" | "reject" | "clear";

export type DecisionRequest = { key: string } & (
  | { action: Verdict }
  | { action: "edit"; edits: Record<string, string | null> }
);

/** Keeps, rejects or discards lapsed decisions: on the rows that match the URL's query, those that are gone, or one. */
export interface SettleRequest {
  choice: Choice;
  rows: "listed" | "gone" | { key: string };
}

/** `left` counts the rows that stay lapsed, because the choice could not be applied to them. */
export interface SettleResult {
  settled: number;
  left: number;
}

/** `table` and `number` locate the row. They are null if it is gone, or if the undo covered several rows. */
export interface UndoResult {
  decision: RowDecision;
  rows: number;
  table: string | null;
  number: number | null;
}

/** A mean with its 95% interval, as text and as positions on a bar that runs from 0 to 1. */
export interface ShownScore {
  name: string;
  label: string;
  values: string[];
  interval: string;
  items: number;
  bar: { mean: number; low: number; high: number; zero?: number } | null;
}

/** One card on the overview page. */
export interface Panel {
  title?: string;
  text?: string;
  scores?: ShownScore[];
  /** The first row is the header. */
  table?: string[][];
  list?: string[];
  /** A line chart, with one line per series. `across` is the label of the x axis. */
  chart?: { across: string; series: { label: string; points: [number, number][] }[] };
}

export interface Overview {
  panels: Panel[];
  warnings: string[];
}
