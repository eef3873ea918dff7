import type { Hono } from "hono";
import type { Row } from "../../datasets/rows.js";
import type { Panel } from "../api.js";
import type { TableSpec } from "../table/table-spec.js";

/** How the viewer shows one kind of folder, such as a dataset or an evaluation. A job names its kind with `viewerKind`. */
export interface FolderKind<Folder> {
  name: string;
  label: string;
  opensOnOverview?: boolean;
  /** Returns true for a job's output folder that names this kind, but should be shown as plain rows instead. */
  excludes?(output: string): boolean;
  /** Recognises a dataset that no job wrote, by one of these files or by one of its first rows. */
  markerFiles?: string[];
  recognisesRow?(row: Row): boolean;
  /** Imports the kind's code, which happens only when such a folder is opened. */
  load(): Promise<{ open(folder: Folder): FolderContents }>;
}

/** What an opened folder shows. Each kind's `open` function returns one. */
export interface FolderContents {
  /** Called every few seconds, since a job may still be writing. The viewer adds the table of failures itself. */
  tables(): Promise<TableSpec[]>;
  /** The overview's cards, other than progress, cost, failures and distributions. */
  panels?(): Promise<Panel[]>;
  /** Extra routes, mounted at `/api/folders/NAME/own`. */
  routes?: Hono;
  /** Returns a clip's reference graph, against which a pasted caption is scored. */
  findGraph?(videoId: string): Promise<unknown>;
  close?(): void;
}
