import { closeSync, fstatSync, openSync, readSync } from "node:fs";

const [STRING, LIST] = [8, 9];
/** The size of each GGUF value type, by type id. A string's is that of its length field. A list cannot hold lists. */
const BYTES = [1, 1, 2, 2, 4, 4, 4, 1, 8, undefined, 8, 8, 8];
const MAX_DIMENSIONS = 4;
const CHUNK_BYTES = 2 ** 16;

/** Throws unless every count and length in the header fits the file. On a damaged file, node-llama-cpp would hang. */
export function checkGgufHeader(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    walkHeader(new Cursor(descriptor));
  } finally {
    closeSync(descriptor);
  }
}

function walkHeader(file: Cursor): void {
  file.skip(4);
  const version = file.readUint(4);
  if (version !== 2 && version !== 3) throw new Error(`its version is ${version}`);
  const [tensors, entries] = [file.readUint(8), file.readUint(8)];
  for (let entry = 0; entry < entries; entry++) {
    file.skipName();
    const stated = file.readUint(4);
    const [type, count] = stated === LIST ? [file.readUint(4), file.readUint(8)] : [stated, 1];
    const bytes = BYTES[type];
    if (bytes === undefined) throw new Error(`a value has the type ${type}`);
    if (type !== STRING) file.skip(count * bytes);
    else for (let item = 0; item < count; item++) file.skip(file.readUint(8));
  }
  for (let tensor = 0; tensor < tensors; tensor++) {
    file.skipName();
    const dimensions = file.readUint(4);
    if (dimensions > MAX_DIMENSIONS) throw new Error(`a tensor has ${dimensions} dimensions`);
    file.skip(8 * dimensions + 12);
  }
}

class Cursor {
  private readonly size: number;
  private readonly chunk = Buffer.alloc(CHUNK_BYTES);
  private chunkStart = -CHUNK_BYTES;
  private offset = 0;

  constructor(private readonly descriptor: number) {
    this.size = fstatSync(descriptor).size;
  }

  skip(bytes: number): void {
    this.offset += bytes;
    if (this.offset > this.size) throw new Error("it ends inside its header");
  }

  /** An empty name is an error. Otherwise a run of zero bytes would parse as a huge number of entries. */
  skipName(): void {
    const length = this.readUint(8);
    if (length === 0) throw new Error("a name is empty");
    this.skip(length);
  }

  readUint(bytes: 4 | 8): number {
    if (this.offset + bytes > this.chunkStart + CHUNK_BYTES) {
      this.chunkStart = this.offset;
      readSync(this.descriptor, this.chunk, 0, CHUNK_BYTES, this.offset);
    }
    const at = this.offset - this.chunkStart;
    this.skip(bytes);
    return bytes === 4 ? this.chunk.readUInt32LE(at) : Number(this.chunk.readBigUInt64LE(at));
  }
}
