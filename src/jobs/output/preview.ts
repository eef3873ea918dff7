import { join } from "node:path";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";

export const PREVIEW_FILE = "preview.jsonl";
export const PREVIEW_ROWS = 500;

/** Writes a running job's first rows to `staging` for the viewer, since an unfinished Parquet file cannot be read. */
export class Preview extends JsonlWriter {
  private rows = 0;

  constructor(staging: string) {
    super(join(staging, PREVIEW_FILE));
  }

  override write(row: object): void {
    if (this.rows++ < PREVIEW_ROWS) super.write(row);
  }
}
