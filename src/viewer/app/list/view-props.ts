import type { FolderInfo } from "../../api.js";

/** What the view of one row gets. */
export interface ViewProps<Detail> {
  folder: FolderInfo;
  number: number;
  detail: Detail;
  /** Stores new texts by field, where null restores the original. It rejects with the reason for a refusal. */
  edit(edits: Record<string, string | null>): Promise<void>;
}
