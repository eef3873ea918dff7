import { appendFileSync, closeSync, fsyncSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";

/** Writes rows to a new JSONL file, and syncs it to disk on closing. */
export class JsonlWriter {
  private descriptor: number | undefined;

  constructor(path: string) {
    mkdirSync(dirname(path), { recursive: true });
    this.descriptor = openSync(path, "w");
  }

  write(row: object): void {
    appendFileSync(this.descriptor as number, `${JSON.stringify(row)}\n`);
  }

  /** Safe to call twice. */
  close(): void {
    const { descriptor } = this;
    if (descriptor === undefined) return;
    this.descriptor = undefined;
    try {
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  }
}
