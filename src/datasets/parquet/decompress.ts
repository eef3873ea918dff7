import { brotliDecompressSync, gunzipSync } from "node:zlib";
import type { CompressionCodec, Compressors } from "hyparquet";
import { readVarInt } from "hyparquet/src/thrift.js";
import { compressors } from "hyparquet-compressors";
import { RecapkitError } from "../../support/errors.js";
import { createReader } from "./page-header.js";

/** Node's own decoders verify more than hyparquet's, and stop at the length that the page claims. */
const DECODERS: Compressors = {
  ...compressors,
  UNCOMPRESSED: (input) => input,
  GZIP: (input, maxOutputLength) => gunzipSync(input, { maxOutputLength }),
  BROTLI: (input, maxOutputLength) => brotliDecompressSync(input, { maxOutputLength }),
};

/** Decompresses a Parquet page, and throws unless the result has exactly the `length` that its header gives. */
export function decompress(input: Uint8Array, length: number, codec: CompressionCodec): Uint8Array {
  if (codec === "LZO")
    throw new RecapkitError("bad_format", "is compressed with LZO. Write it again with Snappy or zstd.");
  if (length === 0) return new Uint8Array(0);
  try {
    // The Snappy decoder returns any length that it is asked for, so the length in its input is checked here.
    const isOtherLength = codec === "SNAPPY" && readVarInt(createReader(input)) !== length;
    const output = isOtherLength ? undefined : DECODERS[codec]?.(input, length);
    if (output?.length === length) return new Uint8Array(output.buffer, output.byteOffset, length);
  } catch {}
  throw new Error("a page does not decompress");
}
