// What the server sends to the app. It is private to the two, and may change in any release.
import type { RowDecision, RowReview } from "../datasets/review/decisions.js";
import type { Choice } from "../datasets/review/settle.js";
import type { Place } from "../datasets/rows.js";
import type { FolderStatus } from "../jobs/state/status.js";
import type { Fault } from "../support/errors.js";

export type Cell = string | number | null;

/** Every table has this column, for the cause of a row that cannot be read. */
export const FAULT_COLUMN: Column = { name: "fault", label: "Fault", type: "category" };

export interface Column {
  name: string;
  label: string;
  /** A `category` can be filtered by its values. A `share` runs from 0 to 1. */
  type: "text" | "category" | "count" | "decimal" | "share";
  /** Listed only while the list is sorted or filtered by it. */
  isMinor?: boolean;
  /** Draws its distribution in the overview, with these published values marked. */
  histogram?: { label: string; value: number }[];
}

/** One click to a sorted or filtered list. `query` is that of the list's URL: see `ListQuery`. */
export interface Shortcut {
  label: string;
  query: string;
}

export interface TableInfo {
  /** Its part of the URL. */
  name: string;
  label: string;
  /** What one row is, such as "trace". */
  noun: string;
  /** Heads the rows' titles, such as "Problem". */
  titleLabel: string;
  columns: Column[];
  shortcuts: Shortcut[];
  /** Names the app's component for one row. */
  view: string;
  /** The `kind` of its review decisions. Absent where rows are not reviewed. */
  reviewKind?: string;
  /** Shown above the list. */
  note?: string;
  /** Shown in place of an empty list. */
  whenEmpty?: string;
}

export interface FolderListing {
  /** Its part of the URL. */
  name: string;
  path: string;
  kind: string;
  /** Such as "Memento dataset". */
  label: string;
  status: FolderStatus | null;
}

export interface FolderInfo extends FolderListing {
  tables: TableInfo[];
  /** The table that the folder opens on; null for the overview. */
  home: string | null;
}

/**
 * In a URL: `q`, `sort=COLUMN` or `sort=-COLUMN`, `review`, `group`, `page`, and for any column `is.COLUMN=VALUE`,
 * `min.COLUMN=N` and `max.COLUMN=N`.
 */
export interface ListQuery {
  search: string;
  sort?: { column: string; isDescending: boolean };
  filters: { column: string; test: "is" | "min" | "max"; value: string | number }[];
  review?: "accepted" | "rejected" | "edited" | "unreviewed" | "lapsed";
  group?: string;
}

export interface ListedRow {
  /** Counts the table's rows from 1, and is the row's part of the URL. */
  number: number;
  id: string;
  title: string;
  cells: Record<string, Cell>;
  review: RowReview | null;
  /** It has changed since it was reviewed. */
  isLapsed: boolean;
}

export interface LapsedRows {
  /** Of the rows that match the list's query, its `review` aside. */
  changed: number;
  /** Reviewed rows that the table no longer has, and the ids that the first few had. */
  gone: number;
  goneIds: string[];
}

/** Lists hold the rows read so far. */
export interface Indexing {
  rows: number;
  /** Of the bytes; 1 once all are read. */
  share: number;
  error: string | null;
}

export interface RowList {
  rows: ListedRow[];
  matches: number;
  pageSize: number;
  indexing: Indexing;
  /** Newer rows are being read, and will take the place of these. */
  isBehind: boolean;
  lapsed: LapsedRows;
}

export interface Histogram {
  /** Bars of equal width from `start`. The last also holds everything above it where `overflows`. */
  start: number;
  width: number;
  counts: number[];
  overflows: boolean;
}

export interface TableFacts {
  categories: Record<string, { value: string; rows: number }[]>;
  histograms: Record<string, Histogram>;
  /** The columns that have a value other than 0 in some row. */
  filled: string[];
  review: { unreviewed: number; accepted: number; rejected: number; edited: number; lapsed: number };
  indexing: Indexing;
}

export interface OpenedRow<Detail = unknown> {
  number: number;
  id: string;
  place: Place;
  /** Null for a row that cannot be reviewed. */
  key: string | null;
  review: RowReview;
  /** What was decided before the row changed, and no longer applies. */
  lapsed: RowReview | null;
  /** A row with a fault has its `fields` for `detail`. */
  fault: Fault | null;
  detail: Detail;
}

/** The detail of any row: its fields, as text. */
export type Fields = { name: string; text: string }[];

export interface Neighbours {
  previous: number | null;
  next: number | null;
  /** From 1; null for a row that does not match. */
  position: number | null;
  matches: number;
  /** Of the list, where the row is or would be. */
  page: number;
}

export type Verdict = "accept" | "reject" | "clear";

export type DecisionRequest = { key: string } & (
  | { action: Verdict }
  | { action: "edit"; edits: Record<string, string | null> }
);

/** `listed` are the lapsed rows that match the request's query. */
export interface SettleRequest {
  choice: Choice;
  rows: "listed" | "gone" | { key: string };
}

/** `left` counts the rows that the choice could not settle. */
export interface Settled {
  settled: number;
  left: number;
}

/** `table` and `number` are null for a row that is no longer there, and for several. */
export interface Undone {
  decision: RowDecision;
  rows: number;
  table: string | null;
  number: number | null;
}

/** A mean with its 95% interval, as text and as places on a bar that runs from 0 to 1. */
export interface ShownScore {
  name: string;
  label: string;
  values: string[];
  interval: string;
  items: number;
  bar: { mean: number; low: number; high: number; zero?: number } | null;
}

/** A part of the overview. */
export interface Panel {
  title?: string;
  text?: string;
  scores?: ShownScore[];
  /** Its first row is the head. */
  table?: string[][];
  list?: string[];
  /** A line for each series. */
  chart?: { across: string; series: { label: string; points: [number, number][] }[] };
}

export interface Overview {
  panels: Panel[];
  warnings: string[];
}
