import { codeOf, messageOf, RecapkitError } from "../support/errors.js";
import { sum } from "../support/numbers.js";
import { type FileOptions, fileRecords } from "./file-records.js";
import type { InputRow } from "./rows.js";
import type { Source } from "./source.js";

/** Streams the rows of each file in turn. A broken row is yielded as a fault, and a broken file throws. */
export async function* readRows(
  sources: readonly Source[],
  options: Omit<FileOptions, "onProgress">,
): AsyncGenerator<InputRow> {
  const totalBytes = sources.some(({ size }) => size === 0) ? 0 : sum(sources.map(({ size }) => size));
  let earlierBytes = 0;
  for (const source of sources) {
    let progress = 0;
    let row = 0;
    const onProgress = (share: number): void => {
      if (totalBytes > 0) progress = (earlierBytes + share * source.size) / totalBytes;
    };
    try {
      for await (const { line, ...record } of fileRecords(source, { ...options, onProgress })) {
        options.signal?.throwIfAborted();
        yield { place: { file: source.name, row: ++row, line }, progress, ...record };
      }
    } catch (error) {
      options.signal?.throwIfAborted();
      if (error instanceof RecapkitError) throw new RecapkitError(error.code, `${source.name}: ${error.message}`);
      const remedy = codeOf(error)?.startsWith("E") ? "" : " The file is damaged or incomplete; get it again.";
      const problem = `cannot be read${row > 0 ? ` past row ${row}` : ""} (${messageOf(error)})`;
      throw new RecapkitError("unreadable_file", `${source.name}: ${problem}.${remedy}`);
    }
    earlierBytes += source.size;
  }
}
