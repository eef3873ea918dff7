import { pipeline, Readable } from "node:stream";
import { CsvError, type Info, type Options, parse } from "csv-parse";
import { parse as parseAll } from "csv-parse/sync";
import { RecapkitError } from "../support/errors.js";
import { excerpt } from "../support/text.js";
import { fieldKey, MAX_ROW_CHARS, type ParsedRecord } from "./rows.js";

const DELIMITERS = [",", ";", "\t", "|"];
/** The header must be among this many lines at the top of the file. */
const HEADER_LINES = 30;
/** Cells allowed beyond the header's. csv-parse's size limit ignores empty cells, which could fill the memory. */
const MAX_EXTRA_CELLS = 20_000;

const DIALECT: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  trim: true,
  max_record_size: MAX_ROW_CHARS,
};

interface Header {
  delimiter: string;
  line: number;
  names: string[];
}

/** Streams the rows of a CSV file. `head` is a copy of the file's start, in which the header is looked for. */
export async function* csvRecords(
  head: string,
  chunks: AsyncIterable<string>,
  expected: readonly string[],
): AsyncGenerator<ParsedRecord> {
  const header = findHeader(head, expected);
  if (!header) return;
  const { delimiter, names } = header;
  // This count leaves out empty lines, which the parser skips and counts itself.
  let nextLine = 1;
  // Lines are counted inside the parser, because an error discards the records that it has buffered.
  const withLineNumber = (record: string[], { empty_lines }: Info): { record: string[]; line: number } => {
    const line = empty_lines + nextLine++;
    // Windows and spreadsheets also rewrite the line ends inside cells.
    const cells = record.map((cell) => cell.replace(/\r\n?/g, "\n"));
    for (const cell of cells) for (let at = cell.indexOf("\n"); at >= 0; at = cell.indexOf("\n", at + 1)) nextLine++;
    return { record: cells, line };
  };
  const parser = parse({
    ...DIALECT,
    delimiter,
    // Otherwise the parser builds an error object for each empty line, and a spreadsheet can save a million.
    skip_empty_lines: true,
    ignore_last_delimiters: names.length + MAX_EXTRA_CELLS,
    on_record: withLineNumber as unknown as Options["on_record"],
  });
  // Errors reach the loop below, because pipeline destroys the parser with them.
  pipeline(Readable.from(chunks), parser, () => {});

  try {
    for await (const { record, line } of parser as AsyncIterable<ReturnType<typeof withLineNumber>>) {
      const isBlank = record.every((cell) => cell === "") || (record.length === 1 && record[0] === "```");
      const repeatsHeader = names.every((name, column) => name === record[column]);
      if (line <= header.line || isBlank || repeatsHeader) continue;
      if (record.slice(names.length).some((cell) => cell !== "")) {
        const message = `${record.length} cells under ${names.length} column names. Put quotes around text that holds the separator.`;
        yield { line, fault: { cause: "bad_csv", message } };
        continue;
      }
      const cells = names.map((name, column) => [name, record[column] ?? ""]);
      yield { line, row: Object.fromEntries(cells.filter(([name]) => name !== "")) };
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const line = parser.info.empty_lines + nextLine;
    if (error.code === "CSV_MAX_RECORD_SIZE")
      throw new RecapkitError(
        "too_large",
        `line ${line} starts a record of over ${MAX_ROW_CHARS / 2 ** 20} MB. Check that each quote there closes.`,
      );
    const remedy = "Check the quotes there: each that opens must close, and one inside a cell is doubled.";
    throw new RecapkitError("bad_csv", `cannot be read from line ${line} on (${excerpt(error.message)}). ${remedy}`);
  }
}

/**
 * Finds the header line and its delimiter, since a spreadsheet may have a title or a `sep=` line above the header. It is
 * the first line with two `expected` names, or else the first with one, or else the first with several cells.
 */
function findHeader(head: string, expected: readonly string[]): Header | undefined {
  const known = new Set(expected.map(fieldKey));
  let best: Header | undefined;
  let bestRank = 0;
  for (const [index, text] of head.split(/\r\n?|\n/, HEADER_LINES).entries()) {
    for (const delimiter of DELIMITERS) {
      const names: string[] = parseAll(text, { ...DIALECT, delimiter, skip_records_with_error: true })[0] ?? [];
      const filled = names.filter((name) => name !== "");
      const matches = new Set(filled.map(fieldKey).filter((name) => known.has(name))).size;
      const rank = 2 * matches + Math.min(filled.length, 2);
      if (rank > bestRank) [best, bestRank] = [{ delimiter, line: index + 1, names }, rank];
    }
    // Lines inside a quoted cell can look like a header, so the search ends where such a cell begins.
    const opensCell = /(?:^|[,;\t|] *)"/.test(text) && text.split('"').length % 2 === 0;
    if (opensCell || bestRank > 4) break;
  }
  const keys = best?.names.map(fieldKey) ?? [];
  const twice = best?.names.find((_, column) => known.has(keys[column]) && keys.indexOf(keys[column]) !== column);
  if (twice) throw new RecapkitError("bad_csv", `has two columns named "${twice}". Rename or remove one.`);
  return best;
}
