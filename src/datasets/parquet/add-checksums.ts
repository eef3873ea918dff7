import { crc32 } from "node:zlib";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { ByteWriter, type ParquetWriter } from "hyparquet-writer";
import { serializeTCompactProtocol } from "hyparquet-writer/src/thrift.js";
import { createReader } from "./page-header.js";

/**
 * Adds page checksums, which hyparquet-writer does not write. `write` is redirected to memory, each page is then copied
 * to the file under a header with its CRC, and the offsets for the footer are corrected.
 */
export function withChecksums(parquet: ParquetWriter, write: () => void): void {
  const [file, memory] = [parquet.writer, new ByteWriter()];
  const [groupsBefore, columnsBefore] = [parquet.row_groups.length, parquet.pendingIndexes.length];
  parquet.writer = memory;
  try {
    write();
  } finally {
    parquet.writer = file;
  }

  const bytes = memory.getBytes();
  // Maps each page's offset in memory to its offset in the file.
  const fileOffsets = new Map([[0, file.offset]]);
  for (const reader = createReader(bytes); reader.offset < bytes.length; fileOffsets.set(reader.offset, file.offset)) {
    // These are Thrift fields of the page header: 3 is the page's stored size, and 4 is its CRC.
    const { field_1, field_2, field_3, ...rest } = deserializeTCompactProtocol(reader);
    const page = bytes.subarray(reader.offset, reader.offset + field_3);
    serializeTCompactProtocol(file, { field_1, field_2, field_3, field_4: crc32(page) | 0, ...rest });
    file.appendBytes(page);
    reader.offset += page.length;
  }

  const toFileOffset = (offset: bigint): bigint => BigInt(fileOffsets.get(Number(offset)) as number);
  const growth = (offset: bigint, size: bigint): bigint => toFileOffset(offset + size) - toFileOffset(offset) - size;
  for (const group of parquet.row_groups.slice(groupsBefore))
    for (const chunk of group.columns) {
      const meta = chunk.meta_data as NonNullable<typeof chunk.meta_data>;
      const added = growth(chunk.file_offset, meta.total_compressed_size);
      meta.total_compressed_size += added;
      meta.total_uncompressed_size += added;
      group.total_byte_size += added;
      group.total_compressed_size &&= group.total_compressed_size + added;
      if (meta.dictionary_page_offset !== undefined)
        meta.dictionary_page_offset = toFileOffset(meta.dictionary_page_offset);
      meta.data_page_offset = toFileOffset(meta.data_page_offset);
      chunk.file_offset = toFileOffset(chunk.file_offset);
    }
  for (const { offsetIndex } of parquet.pendingIndexes.slice(columnsBefore))
    for (const page of offsetIndex?.page_locations ?? []) {
      page.compressed_page_size += Number(growth(page.offset, BigInt(page.compressed_page_size)));
      page.offset = toFileOffset(page.offset);
    }
}
