import { readdirSync } from "node:fs";
import fc from "fast-check";
import { parquetWriteFile } from "hyparquet-writer";
import { describe, expect, it } from "vitest";
import { workspace } from "../../test/support/workspace.js";
import { parquetSchema } from "./columns.js";
import { csvRecords } from "./csv-records.js";
import { jsonRecords } from "./json-records.js";
import { parquetRecords } from "./parquet-records.js";
import { ParquetShards } from "./parquet-writer.js";

async function* inChunks(text, size) {
  for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
}

async function all(records) {
  const found = [];
  for await (const record of records) found.push(record);
  return found;
}

const awkwardText = fc.array(fc.constantFrom(...'{}[]"\\,;\n\t é#/`', "word", "😀")).map((parts) => parts.join(""));
const chunkSize = fc.integer({ min: 1, max: 40 });

describe("record readers", () => {
  it("read JSON in any layout, however it is chunked", async () => {
    const rows = fc.array(fc.record({ text: awkwardText, more: fc.jsonValue({ maxDepth: 3 }) }), { maxLength: 5 });
    const layouts = fc.constantFrom(
      (list) => list.map((row) => JSON.stringify(row)).join("\r\n"),
      (list) => JSON.stringify(list),
      (list) => JSON.stringify(list, null, "\t"),
      (list) => JSON.stringify(list, null, 1).replace(/^ +/gm, ""),
    );
    await fc.assert(
      fc.asyncProperty(rows, layouts, chunkSize, async (list, layout, size) => {
        const found = await all(jsonRecords(inChunks(layout(list), size)));
        expect(JSON.stringify(found.map(({ row }) => row))).toBe(JSON.stringify(list));
      }),
      { numRuns: 400 },
    );
  });

  it("lose only the JSONL line that was cut, wherever it was cut", async () => {
    await fc.assert(
      fc.asyncProperty(awkwardText, fc.nat(), chunkSize, async (text, cut, size) => {
        const line = JSON.stringify({ text, list: [{ text }] });
        const found = await all(
          jsonRecords(inChunks(`${line.slice(0, 1 + (cut % (line.length - 1)))}\n${line}\n`, size)),
        );
        expect(found).toMatchObject([
          { line: 1, fault: { cause: "bad_json" } },
          { line: 2, row: { text } },
        ]);
      }),
      { numRuns: 400 },
    );
  });

  it("lose only the indented records that lack their last lines, and give every row its line", async () => {
    const entry = fc.record({ text: awkwardText, cut: fc.option(fc.nat(), { freq: 2 }) });
    await fc.assert(
      fc.asyncProperty(fc.array(entry, { maxLength: 6 }), fc.boolean(), chunkSize, async (entries, isArray, size) => {
        const lines = isArray ? ["["] : [];
        const expected = [...entries, { text: "last", cut: null }].map(({ text, cut }) => {
          const row = { text, list: [{ text }, { more: [1, 2] }], inner: { text } };
          const own = JSON.stringify(row, null, 2).split("\n");
          const kept = cut === null ? own : own.slice(0, 2 + (cut % (own.length - 2)));
          const line = lines.length + 1;
          lines.push(...kept.map((each) => (isArray ? `  ${each === "}" ? "}," : each}` : each)));
          return cut === null ? { line, row } : { line, fault: { message: expect.stringContaining("is not closed") } };
        });
        const file = [...lines, isArray ? "]" : ""].join("\n");
        // With the lower limit, the broken record outgrows it before the file ends.
        for (const limit of [undefined, 600])
          expect(await all(jsonRecords(inChunks(file, size), limit))).toMatchObject(expected);
      }),
      { numRuns: 400 },
    );
  });

  it("read an indented record whole, though objects in it start in the first column", async () => {
    const file = '{\n  "turns": [\n{"n": 1},\n{"n": 2}\n  ]\n}\n';
    const found = await all(jsonRecords(inChunks(file + file, 7)));
    expect(found.map(({ row }) => row)).toEqual(Array(2).fill({ turns: [{ n: 1 }, { n: 2 }] }));
  });

  it("number CSV rows and errors past any run of empty lines", async () => {
    const file = `\nid,text\n1,"a\n\nb"\n \n${"\r\n".repeat(200_000)}2,c\n\n`;
    const read = (text) => all(csvRecords(text, inChunks(text, 65_536), ["id", "text"]));
    expect((await read(file)).map(({ line }) => line)).toEqual([3, 200_007]);
    await expect(read(`${file}3,"d`)).rejects.toThrow("from line 200009 on");
  });

  it("read quoted CSV cells verbatim", async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.array(awkwardText, { maxLength: 5 }),
        fc.constantFrom(",", ";", "\t"),
        async (cells, separator) => {
          const lines = cells.map((text, id) => `${id}${separator}"${text.replaceAll('"', '""')}"`);
          const file = [`id${separator}text`, ...lines].join("\r\n");
          const found = await all(csvRecords(file, inChunks(file, 1000), ["id", "text"]));
          expect(found.map(({ row }) => row.text)).toEqual(cells);
        },
      ),
      { numRuns: 400 },
    );
  });

  it("read nested Parquet columns whole across small pages and groups", async () => {
    const filename = workspace().path("nested.parquet");
    const data = Array.from({ length: 50 }, (_, row) =>
      [0, 1, 2, 3].map((turn) => ({ role: `r${turn}`, content: `${row}.${turn} `.repeat(60) })),
    );
    const [root, list, repeated, text] = parquetSchema({ messages: { list: "string" } });
    const struct = { name: "element", repetition_type: "OPTIONAL", num_children: 2 };
    const schema = [root, list, repeated, struct, { ...text, name: "role" }, { ...text, name: "content" }];
    parquetWriteFile({ filename, schema, columnData: [{ name: "messages", data }], pageSize: 1024, rowGroupSize: 10 });
    expect((await all(parquetRecords(filename, () => {}))).map(({ row }) => row.messages)).toEqual(data);
  });
});

describe("Parquet shards", () => {
  it("share one schema, though the first holds only nulls and empty lists", async () => {
    const { path } = workspace();
    const rows = [
      { note: null, blocks: [] },
      { note: "ok", blocks: ["x"] },
    ];
    const shards = new ParquetShards(path("data"), { note: "string", blocks: { list: "string" } }, 1);
    for (const row of rows) shards.write(row);
    shards.close();

    const names = readdirSync(path("data"));
    expect(names).toEqual(["train-00000-of-00002.parquet", "train-00001-of-00002.parquet"]);
    const { asyncBufferFromFile, parquetMetadataAsync } = await import("hyparquet");
    const [first, second] = await Promise.all(
      names.map(async (name) => parquetMetadataAsync(await asyncBufferFromFile(path("data", name)))),
    );
    expect(first.schema).toEqual(second.schema);
    expect(first.schema[1]).toMatchObject({ name: "note", converted_type: "UTF8", repetition_type: "OPTIONAL" });
    const read = await Promise.all(names.map((name) => all(parquetRecords(path("data", name), () => {}))));
    expect(read.flat().map(({ row }) => row)).toEqual(rows);
  });
});
