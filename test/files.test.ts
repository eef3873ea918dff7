import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, it } from "vitest";
import { cli, jsonl, readBuilt, workspace } from "./support/workspace.js";

const ROWS = [
  {
    id: "a",
    problem: 'Café, "two" €?',
    response: "<think>Add them; then check.\nIt is 4.</think>Four.",
    difficulty: 6,
  },
  { id: "b", problem: "And three?", response: "<think>It is three.</think>Three.", difficulty: 7 },
];
const NAMES = Object.keys(ROWS[0]);
const cell = (value) => (/[",;\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
const csv = (separator = ",", names = NAMES) =>
  `${[names, ...ROWS.map(Object.values)].map((row) => row.map(cell).join(separator)).join("\n")}\n`;
const crlf = (text) => text.replaceAll("\n", "\r\n");
const utf16 = (text) => Buffer.from(`\uFEFF${crlf(text)}`, "utf16le");
const windows1252 = (text) => Buffer.from(text.replaceAll("€", "\x80"), "latin1");
const parquet = () =>
  Buffer.from(parquetWriteBuffer({ columnData: NAMES.map((name) => ({ name, data: ROWS.map((row) => row[name]) })) }));
const clean = async () => (await workspace().build(ROWS)).rows;

describe("files as people save them", () => {
  it.each([
    ["x.jsonl", "CRLF and a byte-order mark", `\uFEFF${crlf(jsonl(ROWS))}`],
    ["x.jsonl", "CR line ends", jsonl(ROWS).replaceAll("\n", "\r")],
    ["x.jsonl", "UTF-16, from PowerShell", utf16(jsonl(ROWS))],
    ["x.jsonl", "blank lines and no last line end", `\n  \n${jsonl(ROWS).replace("\n", "\n\n").trim()}`],
    ["x.jsonl", "a fence and a comment", `\`\`\`json\n// traces\n${jsonl(ROWS)}\`\`\`\n`],
    ["x.jsonl", "Python's NaN and a trailing comma", jsonl(ROWS).replaceAll("}\n", ', "source": NaN,}\n')],
    ["x.jsonl", "an array", JSON.stringify(ROWS)],
    ["x.JSON", "an indented array", JSON.stringify(ROWS, null, 2)],
    ["x.json", "one object a line", jsonl(ROWS)],
    ["x.json", "indented objects", ROWS.map((row) => JSON.stringify(row, null, 2)).join("\n")],
    ["x.json", "a wrapper", JSON.stringify({ version: 1, data: ROWS })],
    [
      "x.json",
      "a wrapper with one row a line",
      `{"data": [\n${ROWS.map((row) => JSON.stringify(row)).join(",\n")}\n]}`,
    ],
    ["x.jsonl.gz", "gzip", gzipSync(jsonl(ROWS))],
    ["x [copy] (2).txt", "an odd name", jsonl(ROWS)],
    ["x.parquet", "Parquet", parquet()],
    ["x.csv", "commas", csv()],
    ["x.csv", "Excel's UTF-8", `\uFEFF${crlf(csv(";"))};;;\r\n`],
    ["x.txt", "Excel's Unicode text", utf16(csv("\t"))],
    ["x.csv", "a separator line", `sep=;\n${csv(";")}`],
    ["x.csv", "a title and empty rows", `Traces, second batch\n\n${csv().replace("\nb,", "\n,,,\n\nb,")}`],
    ["x.csv", "capitals and spaces", csv(", ", ["ID", "Problem ", "RESPONSE", "Difficulty"])],
    ["x.csv", "numbers with a point", csv().replace(",6\n", ",6.0\n")],
    ["x.csv.gz", "gzip", gzipSync(csv())],
    ["x.csv", "Excel's plain CSV", windows1252(csv()), { encoding: "windows-1252" }],
  ])("%s with %s gives the clean rows", async (name, _, content, options) => {
    const { build, write } = workspace();
    const { rows, failures } = await build(write(name, content), options);
    expect({ rows, failures }).toEqual({ rows: await clean(), failures: [] });
  });

  it.each([
    ["x.csv", windows1252(csv()), "--encoding windows-1252"],
    ["x.csv", `${csv()}c,"never closed,x,1\n`, "from line 5 on"],
    ["x.csv", csv(",", ["id", "problem", "response", "Response"]), 'two columns named "Response"'],
    ["x.csv", `${NAMES}\n`, "holds no rows"],
    ["x.csv", "messages\n\"[{'role': 'user'}]\"\n", "Python list"],
    ["x.xlsx", Buffer.from("PK\x03\x04rest"), "save the sheet as CSV"],
    ["x.jsonl.gz", gzipSync(jsonl(ROWS)).subarray(0, 60), "damaged or incomplete"],
    ["x.parquet", parquet().subarray(0, 200), "damaged or incomplete"],
    ["x.json", `{"a": "${"x".repeat(65 * 2 ** 20)}"}`, "over 64 MB"],
  ])("names what is wrong with %s (case %#)", async (name, content, message) => {
    const { build, write } = workspace();
    const refusal = await build(write(name, content)).catch((error) => error);
    expect(refusal.message).toContain(message);
    expect(refusal.message).toContain(name);
  });

  it.each([
    ["cut in a string", '{"problem": "abc'],
    ["cut between fields", '{"problem": "abc",'],
    ["cut after a backslash", '{"problem": "abc\\'],
    ["unescaped LaTeX", '{"problem": "\\sqrt{2}", "response": "<think>Yes.</think>a"}'],
    ["a log line", "Saving results..."],
    ["nested too deeply", `{"a": ${"[".repeat(5000)}${"]".repeat(5000)}}`],
  ])("loses only the line that is %s", async (_, line) => {
    const { build, write } = workspace();
    const { rows, failures } = await build(write("x.jsonl", `${jsonl([ROWS[0]])}${line}\n${jsonl([ROWS[1]])}`));
    expect(rows).toEqual(await clean());
    expect(failures).toMatchObject([{ line: 2, cause: "bad_json" }]);
  });

  it.each([
    ["an array on one line", (good) => `[${good[0]}, {"problem": "\\sqrt{2}"}, ${good[1]}]`],
    ["JSONL with an indented row", (good) => `${good[0]}\n{"problem": "abc\n  ${good[1]}`],
    ["JSONL with a blank line", (good) => `${good[0]}\n{"problem": "abc",\n\n  ${good[1]}`],
    ["an indented array", (good) => `[\n  ${good[0]},\n  {\n    "problem": "abc\n    {x}"\n  },\n  ${good[1]}\n]`],
  ])("reads on after a broken record in %s", async (_, layout) => {
    const { build, write } = workspace();
    const { rows, failures } = await build(write("x.json", layout(ROWS.map((row) => JSON.stringify(row)))));
    expect(rows).toEqual(await clean());
    expect(failures).toMatchObject([{ cause: "bad_json" }]);
  });

  it.each(["input, output, answer", "| Input | Output | Answer |"])(
    "does not take %j inside a cell for the header",
    async (line) => {
      const { build, write } = workspace();
      const { report } = await build(
        write("x.csv", `q,response\np,"<think>A table:\n${line}\nDone.</think>a"\np,<think>Yes.</think>a\n`),
        { problemField: "q" },
      );
      expect(report.rows).toMatchObject({ read: 2, written: 2 });
    },
  );

  it("notices an array that ends early", async () => {
    const { build, write } = workspace();
    const { failures } = await build(write("x.json", JSON.stringify(ROWS).slice(0, -1)));
    expect(failures).toMatchObject([{ message: expect.stringContaining("rows may be missing") }]);
  });

  it("fails a CSV row whose cells have slipped", async () => {
    const { build, write } = workspace();
    const { failures } = await build(write("x.csv", crlf(`${csv()}c,One, two,<think>Yes.</think>a,1\n`)));
    expect(failures).toMatchObject([{ row: 3, line: 5, cause: "bad_csv" }]);
  });

  it.each([
    ["gzip", gzipSync(jsonl(ROWS))],
    ["CSV", csv()],
    ["Parquet", parquet()],
  ])("reads %s from a pipe", async (_, input) => {
    const { path } = workspace();
    await cli(["memento", "build", "-", "--out", path("o"), "--format", "jsonl"], { input });
    expect(readBuilt(path("o")).rows).toEqual(await clean());
  });
});

describe("folders and globs", () => {
  const ids = ({ rows }) => rows.map(({ id }) => id);
  const row = (id) => [{ ...ROWS[0], id }];

  it("go in natural order, past files that are not data", async () => {
    const { build, write, path } = workspace();
    for (const name of ["part-10", "part-2", "sub/part-1"]) write(`in/${name}.jsonl`, row(name));
    write("in/notes.md", "notes");
    write("in/._part-2.jsonl", "macOS");
    expect(ids(await build(path("in")))).toEqual(["part-2", "part-10", "sub/part-1"]);
    expect(ids(await build(path("in/part-*")))).toEqual(["part-2", "part-10"]);
  });

  it("never mix a test split into training data unasked", async () => {
    const { build, write, path } = workspace();
    for (const split of ["train", "test"]) write(`in/data/${split}-00000.jsonl`, row(split));
    await expect(build(path("in"))).rejects.toThrow("--split");
    expect(ids(await build(path("in"), { split: "test" }))).toEqual(["test"]);
  });

  it("follow a dataset card", async () => {
    const { build, path } = workspace();
    const { out } = await build(ROWS);
    expect(readFileSync(path(out, "README.md"), "utf8")).toContain("config_name: full");
    expect(ids(await build(out))).toEqual(["row-1", "row-2"]);
    expect(ids(await build(out, { config: "full" }))).toEqual(["a", "b"]);
    await expect(build(out, { config: "nope" })).rejects.toThrow("--config: default, full");
  });

  it("follow the card of each dataset that they hold", async () => {
    const { build, path, write } = workspace();
    for (const [at, row] of ROWS.entries()) await build([row], { out: `all/part-${at}` });
    write("all/rest.jsonl", [{ ...ROWS[0], id: "c" }]);
    expect(ids(await build(path("all")))).toEqual(["row-1", "row-2", "c"]);
    write("all/bench/README.md", "---\nconfigs:\n- config_name: default\n---\n");
    write("all/bench/test.jsonl", [ROWS[0]]);
    await expect(build(path("all"))).rejects.toThrow("several splits");
    expect(ids(await build(path("all"), { split: "train" }))).toEqual(["row-1", "row-2"]);
  });
});
