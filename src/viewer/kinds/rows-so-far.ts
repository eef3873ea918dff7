import { PREVIEW_FILE, PREVIEW_ROWS } from "../../jobs/output/preview.js";
import type { Folder } from "../folders/folder.js";
import type { TableSpec } from "../table/table-spec.js";

/** A build's `files`, or until it has written any, its first rows. */
export function rowsSoFar(folder: Folder, files: string[]): Pick<TableSpec, "files" | "note" | "whenEmpty"> {
  const preview = files.length === 0 ? folder.staged(PREVIEW_FILE) : undefined;
  if (!preview) return { files };
  return {
    files: [preview],
    note: `The job has not written its files yet, so this shows its first ${PREVIEW_ROWS} rows at most. Decisions on them carry over.`,
    whenEmpty: "No row is finished yet.",
  };
}
