import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { z } from "zod";
import { isRow, parseIfJson, type Row } from "../../datasets/rows.js";
import { RecapkitError } from "../../support/errors.js";

const count = z.int().min(0);
const entry = z.object({
  dtype: z.enum(["F32", "F16", "BF16"]),
  shape: z.array(count),
  data_offsets: z.tuple([count, count]),
});
type Entry = z.infer<typeof entry>;
/** The format's own limit. */
const MAX_HEADER_BYTES = 100_000_000;

const badModel = (reason: string): RecapkitError => new RecapkitError("bad_model", reason);
const INCOMPLETE = "the weights file is incomplete";

export interface Weights {
  shape: number[];
  values: Float32Array;
}

/** The value of each float16, by its bits. */
const HALVES = Float32Array.from({ length: 2 ** 16 }, (_, bits) => {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
});

const bytesOf = ({ dtype }: Entry): number => (dtype === "F32" ? 4 : 2);

/** Reads a safetensors file's tensors as float32, whole or by row. The file stays open until the thread ends. */
export class Safetensors {
  private readonly descriptor: number;
  private readonly size: number;
  private readonly entries: Row;
  private readonly dataStart: number;

  private readonly checked = new Map<string, Entry>();

  /** A checkpoint with a head has `prefix` before the names of the encoder's tensors. */
  constructor(
    path: string,
    private readonly prefix = "",
  ) {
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

  tensor(name: string): Weights {
    const found = this.entry(name);
    const [start, end] = found.data_offsets;
    return { shape: found.shape, values: this.readFloats(found, 0, (end - start) / bytesOf(found)) };
  }

  row(name: string, row: number, width: number): Float32Array {
    const found = this.entry(name);
    if (!(row < found.shape[0]) || width !== found.shape[1])
      throw badModel(`${name} does not fit the model's tokenizer or config.json`);
    return this.readFloats(found, row * width, width);
  }

  private entry(name: string): Entry {
    const data = this.checked.get(name) ?? entry.safeParse(this.entries[name] ?? this.entries[this.prefix + name]).data;
    if (!data) throw badModel(`the weights have no 16-bit or 32-bit ${name}`);
    const [start, end] = data.data_offsets;
    if (end - start !== data.shape.reduce((bytes, side) => bytes * side, bytesOf(data)))
      throw badModel(`${name} is damaged`);
    if (this.dataStart + end > this.size) throw badModel(INCOMPLETE);
    this.checked.set(name, data);
    return data;
  }

  private readFloats(from: Entry, first: number, length: number): Float32Array {
    const into = new Float32Array(length);
    const position = this.dataStart + from.data_offsets[0] + first * bytesOf(from);
    if (from.dtype === "F32") return this.read(into, position);
    // The 16-bit values are read into the second half of the array, and widened in place.
    const narrow = this.read(new Uint16Array(into.buffer, 2 * length), position);
    const bits = new Uint32Array(into.buffer);
    if (from.dtype === "F16") for (let at = 0; at < length; at++) into[at] = HALVES[narrow[at]];
    else for (let at = 0; at < length; at++) bits[at] = narrow[at] << 16;
    return into;
  }

  private read<View extends NodeJS.ArrayBufferView>(into: View, position: number): View {
    if (readSync(this.descriptor, into, 0, into.byteLength, position) < into.byteLength) throw badModel(INCOMPLETE);
    return into;
  }
}
