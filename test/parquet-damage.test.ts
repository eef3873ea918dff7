import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { parquetMetadata } from "hyparquet";
import { describe, expect, it } from "vitest";
import { parquetRecords, parquetRowAt } from "../dist/datasets/parquet-records.js";
import { ParquetShards } from "../dist/datasets/parquet-writer.js";
import { damaged } from "./support/damage.js";
import { PYTHON } from "./support/programs.js";
import { cli, workspace } from "./support/workspace.js";

const CASE = "test/cases/damaged-page.parquet";

async function rowsOf(path) {
  const rows = [];
  for await (const { row } of parquetRecords(path, () => {})) rows.push(row);
  return rows;
}

/** Two row groups, of several pages each. */
function ownFile({ path }, count = 60, chars = 100_000) {
  const rows = Array.from({ length: count }, (_, at) => ({
    text: `row ${at} `.padEnd(chars, "."),
    parts: at % 3 ? [`part ${at}`] : [],
  }));
  const shards = new ParquetShards(path("data"), { text: "string", parts: { list: "string" } });
  for (const row of rows) shards.write(row);
  shards.close();
  return { rows, file: path("data/train-00000-of-00001.parquet") };
}

it("a damaged page is an error that names the file", async () => {
  const { code, stderr } = await cli(["memento", "build", CASE, "--out", workspace().path("out")]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/damaged-page\.parquet: cannot be read.*damaged/);
  await expect(parquetRowAt(CASE, 0)).rejects.toThrow("page");
});

describe("our own files", () => {
  it("are read whole, and row by row through their page index", async () => {
    const { rows, file } = ownFile(workspace());
    expect(await rowsOf(file)).toEqual(rows);
    for (const at of [0, 25, 41, 42, 59]) expect(await parquetRowAt(file, at)).toEqual(rows[at]);
  });

  it("are refused if one letter changes", async () => {
    const space = workspace();
    const bytes = readFileSync(ownFile(space, 3, 20).file);
    bytes.write("R", bytes.indexOf("row 0"));
    await expect(rowsOf(space.write("changed.parquet", bytes))).rejects.toThrow('a page of "text" fails its checksum');
  });

  it("give the right row whichever byte of a page index is wrong", async () => {
    const space = workspace();
    const { rows, file } = ownFile(space, 35);
    const bytes = readFileSync(file);
    const [chunk] = parquetMetadata(new Uint8Array(bytes).buffer).row_groups[0].columns;
    expect(chunk.offset_index_length).toBeGreaterThan(20);
    for (let at = 0; at < chunk.offset_index_length; at++) {
      const copy = Buffer.from(bytes);
      copy[Number(chunk.offset_index_offset) + at] ^= 2;
      expect((await parquetRowAt(space.write("index.parquet", copy), 25)).text.slice(0, 9)).toBe(
        rows[25].text.slice(0, 9),
      );
    }
  });
});

describe("beside pyarrow", { tags: "python" }, () => {
  it("our checksums pass its check", () => {
    const script =
      "import sys, pyarrow.parquet as p; print(p.read_table(sys.argv[1], page_checksum_verification=True).num_rows)";
    expect(String(execFileSync(PYTHON, ["-c", script, ownFile(workspace()).file])).trim()).toBe("60");
  });

  it("damage to any codec or encoding ends at once, and with checksums never gives other rows", async () => {
    const { root, path, write } = workspace();
    execFileSync(PYTHON, ["bench/parquet_samples.py", root]);
    const rows = await rowsOf(path("none-1.0-plain-bare.parquet"));
    expect(rows).toHaveLength(120);
    let [seed, refused] = [0, 0];
    for (const name of readdirSync(root).sort()) {
      expect([name, isDeepStrictEqual(await rowsOf(path(name)), rows)]).toEqual([name, true]);
      for (let turn = 0; turn < 10; turn++) {
        const read = await rowsOf(write("damaged", damaged(readFileSync(path(name)), ++seed))).catch(() => undefined);
        if (!read) refused++;
        else if (name.includes("checked"))
          expect([name, seed, isDeepStrictEqual(read, rows)]).toEqual([name, seed, true]);
      }
    }
    expect(refused).toBeGreaterThan(seed / 2);
  });
});
