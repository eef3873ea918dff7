import { openSync, readSync } from "node:fs";

interface Entry {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

export interface Tensor {
  shape: number[];
  values: Float32Array;
}

/** Reads 32-bit tensors from a safetensors file, whole or a row at a time. It stays open for the thread's life. */
export class Safetensors {
  private readonly descriptor: number;
  private readonly entries: Record<string, Entry>;
  private readonly dataStart: number;

  constructor(path: string) {
    this.descriptor = openSync(path, "r");
    const headerBytes = Number(this.read(Buffer.alloc(8), 0).readBigUInt64LE());
    this.entries = JSON.parse(this.read(Buffer.alloc(headerBytes), 8).toString());
    this.dataStart = 8 + headerBytes;
  }

  tensor(name: string): Tensor {
    const { shape, data_offsets: offsets } = this.entry(name);
    return { shape, values: this.read(new Float32Array((offsets[1] - offsets[0]) / 4), this.dataStart + offsets[0]) };
  }

  readRow(name: string, row: number, into: Float32Array): void {
    this.read(into, this.dataStart + this.entry(name).data_offsets[0] + row * into.byteLength);
  }

  private entry(name: string): Entry {
    const entry = this.entries[name] ?? this.entries[`bert.${name}`];
    if (entry?.dtype !== "F32") throw new Error(`the weights have no 32-bit ${name}`);
    return entry;
  }

  private read<View extends NodeJS.ArrayBufferView>(into: View, position: number): View {
    if (readSync(this.descriptor, into, 0, into.byteLength, position) < into.byteLength)
      throw new Error("the weights file is incomplete");
    return into;
  }
}
