import { pipeline, Readable } from "node:stream";
import { CsvError, type Info, type Options, parse } from "csv-parse";
import { parse as parseAll } from "csv-parse/sync";
import { RecapkitError } from "../support/errors.js";
import { excerpt } from "../support/text.js";
import { fieldKey, MAX_ROW_CHARS, type Parsed } from "./rows.js";

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down a file its header may stand. */
const HEADER_LINES = 30;
/** Past these, separators are kept as text. Empty cells do not count towards a record's size, and would fill the memory. */
const SPARE_CELLS = 20_000;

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

/** Reads a table whose start is `head`. The header is the first line that names two `expected` columns, or else the best. */
export async function* csvRecords(
  head: string,
  chunks: AsyncIterable<string>,
  expected: readonly string[],
): AsyncGenerator<Parsed> {
  const header = findHeader(head, expected);
  if (!header) return;
  const { delimiter, names } = header;
  // Without the empty lines, which the parser skips and counts.
  let nextLine = 1;
  // Counted while parsing, since an error discards the records that were waiting to be read.
  const numbered = (record: string[], { empty_lines }: Info): { record: string[]; line: number } => {
    const line = empty_lines + nextLine++;
    // Windows and spreadsheets rewrite the line ends inside cells too.
    const cells = record.map((cell) => cell.replace(/\r\n?/g, "\n"));
    for (const cell of cells) for (let at = cell.indexOf("\n"); at >= 0; at = cell.indexOf("\n", at + 1)) nextLine++;
    return { record: cells, line };
  };
  const parser = parse({
    ...DIALECT,
    delimiter,
    // Else it builds an error for each, and a spreadsheet can save a million.
    skip_empty_lines: true,
    ignore_last_delimiters: names.length + SPARE_CELLS,
    on_record: numbered as unknown as Options["on_record"],
  });
  // Errors reach the loop below, because pipeline destroys the parser with them.
  pipeline(Readable.from(chunks), parser, () => {});

  try {
    for await (const { record, line } of parser as AsyncIterable<ReturnType<typeof numbered>>) {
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

function findHeader(head: string, expected: readonly string[]): Header | undefined {
  const known = new Set(expected.map(fieldKey));
  let best: Header | undefined;
  let bestRank = -1;
  for (const [index, text] of head.split(/\r\n?|\n/, HEADER_LINES).entries()) {
    for (const delimiter of DELIMITERS) {
      const names: string[] = parseAll(text, { ...DIALECT, delimiter, skip_records_with_error: true })[0] ?? [];
      const filled = names.filter((name) => name !== "");
      if (filled.length === 0) continue;
      const matches = new Set(filled.map(fieldKey).filter((name) => known.has(name))).size;
      // With no known name in sight, the first line of several cells is the best guess.
      const rank = matches * 2 + (filled.length > 1 ? 1 : 0);
      if (rank > bestRank) [best, bestRank] = [{ delimiter, line: index + 1, names }, rank];
    }
    // Lines inside a quoted cell can look like a header, so the search ends where such a cell begins.
    const opensCell = /(?:^|[,;\t|] *)"/.test(text) && text.split('"').length % 2 === 0;
    if (opensCell || bestRank >= 4) break;
  }
  const keys = best?.names.map(fieldKey) ?? [];
  const twice = best?.names.find((_, column) => known.has(keys[column]) && keys.indexOf(keys[column]) !== column);
  if (twice) throw new RecapkitError("bad_csv", `has two columns named "${twice}". Rename or remove one.`);
  return best;
}
