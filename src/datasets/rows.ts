import type { Fault } from "../support/errors.js";
import { memoized } from "../support/memo.js";
import { excerpt } from "../support/text.js";
import { sanitizeJson } from "./sanitize-json.js";

export type Row = Record<string, unknown>;

/** A row's location in the input. `row` counts the file's records from 1. Only text files have a `line`. */
export interface Place {
  file: string;
  row: number;
  line?: number;
}

/** What a file's parser yields: a row, or the fault of a record that could not be parsed. */
export type ParsedRecord = { line?: number } & ({ row: Row } | { fault: Fault });

/** A record of a job's input. `progress` is the share of all input bytes read so far. */
export type InputRow = { place: Place; progress: number } & ({ row: Row } | { fault: Fault });

export const MAX_ROW_CHARS = 64 * 2 ** 20;

export function isRow(value: unknown): value is Row {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function describePlace({ file, row, line }: Place): string {
  return line === undefined ? `${file}, row ${row}` : `${file}, line ${line}`;
}

/** A row's field names, for a message that asks the user to pick one. */
export function describeFields(row: Row): string {
  return excerpt(Object.keys(row).join(", "), 200);
}

/** Normalises a field name, so that `Task ID`, `task-id`, `taskId` and `task_id` compare equal. */
export const fieldKey: (name: string) => string = memoized((name) => name.toLowerCase().replace(/[\s_-]+/g, ""));

/** Parses a string that holds a JSON array or object, as a table cell may. Any other value is returned unchanged. */
export function parseIfJson(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    const parsed: unknown = JSON.parse(value);
    return sanitizeJson(parsed) ? parsed : value;
  } catch {
    return value;
  }
}

/** The value at a name or a dotted path such as `output.0.text`. Null and blank text count as absent. */
export function field(row: unknown, path: string): unknown {
  const value =
    child(row, path) ??
    path
      .split(/[.[\]]+/)
      .filter(Boolean)
      .reduce(child, row);
  return value === null || (typeof value === "string" && value.trim() === "") ? undefined : value;
}

function child(value: unknown, name: string): unknown {
  const parent = parseIfJson(value);
  if (Array.isArray(parent)) return parent.at(/^-?\d+$/.test(name) ? Number(name) : parent.length);
  if (!isRow(parent)) return undefined;
  if (Object.hasOwn(parent, name)) return parent[name];
  const wanted = fieldKey(name);
  const key = Object.keys(parent).find((candidate) => fieldKey(candidate) === wanted);
  return key === undefined ? undefined : parent[key];
}

/** The first of several fields that has a value. */
export function firstField(row: unknown, paths: readonly string[]): { path: string; value: unknown } | undefined {
  for (const path of paths) {
    const value = field(row, path);
    if (value !== undefined) return { path, value };
  }
  return undefined;
}
