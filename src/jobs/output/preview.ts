import { join } from "node:path";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";

export const PREVIEW_FILE = "preview.jsonl";
export const PREVIEW_ROWS = 500;

/** Writes a running job's first rows to `staging` for the viewer, since an unfinished Parquet file cannot be read. */
export class Preview {
  private readonly writer: JsonlWriter;
  private rows = 0;

  constructor(staging: string) {
    this.writer = new JsonlWriter(join(staging, PREVIEW_FILE));
  }

  write(row: object): void {
    if (this.rows++ < PREVIEW_ROWS) this.writer.write(row);
  }

  close(): void {
    this.writer.close();
  }
}
