import type { Hono } from "hono";
import type { Row } from "../../datasets/rows.js";
import type { Panel } from "../api.js";

import type { TableSpec } from "../table/table-spec.js";

/** What is known of a folder before it is opened. */
export interface Clues {
  /** The folder, or a file where the user named one. */
  input: string;
  /** Such as `memento build`; undefined for a folder that recapkit did not write. */
  job?: string;
  /** With no `job`, the first row of one of its data files. */
  sample?: Row;
}

/** A kind of folder, as far as choosing one needs. Its code is loaded only if such a folder is opened. */
export interface KindOf<Folder> {
  name: string;
  label: string;
  opensOnOverview?: boolean;
  recognises(clues: Clues): boolean;
  load(): Promise<{ open(folder: Folder): Contents }>;
}

/** What one folder has to show. */
export interface Contents {
  /** Asked again every few seconds, since a job may be writing. The table of failures is added to these. */
  tables(): Promise<TableSpec[]>;
  /** What the overview shows besides progress, cost, failures and distributions. */
  panels?(): Promise<Panel[]>;
  /** Mounted at `/api/folders/NAME/own`. */
  routes?: Hono;
  /** The reference that a pasted caption is scored against. */
  graphOf?(videoId: string): Promise<unknown>;
  close?(): void;
}
