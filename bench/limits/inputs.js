// Inputs of a given size, written into the current case's folder.
import { execFileSync } from "node:child_process";
import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { parquetMetadata } from "hyparquet";
import { ByteWriter, parquetWriteBuffer } from "hyparquet-writer";

export const MB = 2 ** 20;
export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
export const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

export class Inputs {
  constructor(folder) {
    this.folder = folder;
    mkdirSync(folder, { recursive: true });
  }

  path(name) {
    return join(this.folder, name);
  }

  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), Array.isArray(content) ? jsonl(content) : content);
    return name;
  }

  /** A small file that unpacks to `megabytes` of `unit` between a head and a tail. Gzip members may be joined. */
  bomb(name, head, unit, megabytes, tail = "") {
    const member = gzipSync(unit.repeat(MB / unit.length));
    return this.write(name, Buffer.concat([gzipSync(head), ...times(megabytes, () => member), gzipSync(tail)]));
  }

  /** A file of zeros that takes no disk. */
  sparse(name, megabytes) {
    truncateSync(this.path(this.write(name, "")), megabytes * MB);
    return name;
  }

  video(name, source, ...args) {
    execFileSync("ffmpeg", ["-v", "error", "-f", "lavfi", "-i", source, ...args, this.path(name)]);
    return name;
  }

  /** One row, under a footer that gives its group this many bytes. */
  async parquet(name, bytes) {
    const { writeMetadata } = await import("hyparquet-writer/src/metadata.js");
    const file = parquetWriteBuffer({ columnData: [{ name: "problem", data: ["a"] }] });
    const metadata = parquetMetadata(file);
    metadata.row_groups[0].total_byte_size = BigInt(bytes);
    const footer = new ByteWriter();
    writeMetadata(footer, metadata);
    const pages = Buffer.from(file, 0, file.byteLength - metadata.metadata_length - 8);
    return this.write(name, Buffer.concat([pages, Buffer.from(footer.getBuffer()), Buffer.from("PAR1")]));
  }
}
