import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { z } from "zod";
import { isRow, parseIfJson, type Row } from "../../datasets/rows.js";
import { RecapkitError } from "../../support/errors.js";

const count = z.int().min(0);
const entry = z.object({ dtype: z.literal("F32"), shape: z.array(count), data_offsets: z.tuple([count, count]) });
/** The format's own limit. */
const MAX_HEADER_BYTES = 100_000_000;

const badModel = (reason: string): RecapkitError => new RecapkitError("bad_model", reason);
const INCOMPLETE = "the weights file is incomplete";

/** Reads float32 tensors from a safetensors file, whole or by row. The file stays open until the thread ends. */
export class Safetensors {
  private readonly descriptor: number;
  private readonly size: number;
  private readonly entries: Row;
  private readonly dataStart: number;

  constructor(path: string) {
    this.descriptor = openSync(path, "r");
    try {
      this.size = fstatSync(this.descriptor).size;
      const headerBytes = Number(this.read(Buffer.alloc(8), 0).readBigUInt64LE());
      const fits = headerBytes <= Math.min(this.size, MAX_HEADER_BYTES);
      const header = fits && parseIfJson(this.read(Buffer.alloc(headerBytes), 8).toString());
      if (!isRow(header)) throw badModel("the weights file is damaged");
      this.entries = header;
      this.dataStart = 8 + headerBytes;
    } catch (error) {
      closeSync(this.descriptor);
      throw error;
    }
  }

  tensor(name: string): { shape: number[]; values: Float32Array } {
    const { shape, data_offsets: offsets } = this.entry(name);
    return { shape, values: this.read(new Float32Array((offsets[1] - offsets[0]) / 4), this.dataStart + offsets[0]) };
  }

  readRow(name: string, row: number, into: Float32Array): void {
    this.read(into, this.dataStart + this.entry(name).data_offsets[0] + row * into.byteLength);
  }

  private entry(name: string): z.infer<typeof entry> {
    const { data } = entry.safeParse(this.entries[name] ?? this.entries[`bert.${name}`]);
    if (!data) throw badModel(`the weights have no 32-bit ${name}`);
    const [start, end] = data.data_offsets;
    if (end - start !== data.shape.reduce((bytes, side) => bytes * side, 4)) throw badModel(`${name} is damaged`);
    if (this.dataStart + end > this.size) throw badModel(INCOMPLETE);
    return data;
  }

  private read<View extends NodeJS.ArrayBufferView>(into: View, position: number): View {
    if (readSync(this.descriptor, into, 0, into.byteLength, position) < into.byteLength) throw badModel(INCOMPLETE);
    return into;
  }
}
