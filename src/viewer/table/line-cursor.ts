import { closeSync, openSync, readSync } from "node:fs";

const CHUNK_BYTES = 2 ** 20;
const [LINE_FEED, RETURN] = [10, 13];

/** Finds the byte offsets of lines in a file, moving only forwards. It numbers lines as the JSON reader does. */
export class LineCursor {
  private readonly descriptor: number;
  private readonly buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  private chunk = this.buffer.subarray(0, 0);
  private chunkStart = 0;
  private offset = 0;
  private line = 1;

  constructor(path: string) {
    this.descriptor = openSync(path, "r");
  }

  /** Returns the line's offset, or undefined if it does not start with `{"` or was already visited. */
  objectAt(line: number): number | undefined {
    const isNew = line > this.line || this.chunk.length === 0;
    while (this.line < line) if (!this.skipLine()) return undefined;
    return isNew && this.load(2) && this.peek(0) === 0x7b && this.peek(1) === 0x22 ? this.offset : undefined;
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private skipLine(): boolean {
    while (this.load(1)) {
      const rest = this.chunk.subarray(this.offset - this.chunkStart);
      const lineFeed = rest.indexOf(LINE_FEED);
      const carriageReturn = (lineFeed === -1 ? rest : rest.subarray(0, lineFeed)).indexOf(RETURN);
      const end = carriageReturn === -1 ? lineFeed : carriageReturn;
      this.offset += end === -1 ? rest.length : end + 1;
      if (end === -1) continue;
      if (carriageReturn !== -1 && this.load(1) && this.peek(0) === LINE_FEED) this.offset++;
      this.line++;
      return true;
    }
    return false;
  }

  /** Ensures that `bytes` bytes from the current offset are buffered. Returns false at the end of the file. */
  private load(bytes: number): boolean {
    if (this.offset + bytes <= this.chunkStart + this.chunk.length) return true;
    this.chunkStart = this.offset;
    this.chunk = this.buffer.subarray(0, readSync(this.descriptor, this.buffer, 0, CHUNK_BYTES, this.offset));
    return this.chunk.length >= bytes;
  }

  private peek(ahead: number): number {
    return this.chunk[this.offset + ahead - this.chunkStart];
  }
}
