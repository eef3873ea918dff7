import { PREVIEW_FILE, PREVIEW_ROWS } from "../../jobs/output/preview.js";
import type { Folder } from "../folders/folder.js";
import type { TableSpec } from "../table/table-spec.js";

/** Returns a job's output `files` for a table. While there are none, it returns the job's preview of its first rows. */
export function filesOrPreview(folder: Folder, files: string[]): Pick<TableSpec, "files" | "note" | "whenEmpty"> {
  const preview = files.length === 0 ? folder.staged(PREVIEW_FILE) : undefined;
  if (!preview) return { files };
  return {
    files: [preview],
    note: `The job has not written its files yet, so this shows its first ${PREVIEW_ROWS} rows at most. Decisions on them carry over.`,
    whenEmpty: "No row is finished yet.",
  };
}
