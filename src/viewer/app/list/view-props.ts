import type { FolderInfo } from "../../api.js";

/** The props of every component in `ROW_VIEWS`. */
export interface ViewProps<Detail> {
  folder: FolderInfo;
  number: number;
  detail: Detail;
  /** Saves new texts by field; null restores the original. It rejects if the server refuses the edit. */
  edit(edits: Record<string, string | null>): Promise<void>;
}
