import { join } from "node:path";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";

export const PREVIEW_FILE = "preview.jsonl";
export const PREVIEW_ROWS = 500;

/** A job's first rows, for the viewer: a Parquet file cannot be read until it is whole. They are never published. */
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
