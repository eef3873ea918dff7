// Seeds and dictionaries that several targets share. RECAPKIT_TEST_DATA adds real ones.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { sanitizeJson } from "../../dist/datasets/sanitize-json.js";
import { RowError } from "../../dist/support/errors.js";
import { DATA, dataPath, readJsonl } from "../../test/support/shared-data.js";

const ROOT = new URL("../../", import.meta.url);

export const examples = (name) => readJsonl(new URL(`examples/${name}.jsonl`, ROOT));

/** Up to `most` rows from across a file of real data, or none without it. */
export function realRows(path, most = 100) {
  const rows = DATA ? readJsonl(dataPath(path)) : [];
  return rows.filter((_, at) => at % Math.ceil(rows.length / most) === 0);
}

/** A value with the middle of each long text, and the end of each long list, left out. */
export function shortened(value) {
  return JSON.parse(
    JSON.stringify(value, (_, part) => {
      if (typeof part === "string" && part.length > 500) return part.slice(0, 200) + part.slice(-300);
      return Array.isArray(part) ? part.slice(0, 8) : part;
    }),
  );
}

/** A parser's dictionary: the words in the strings and patterns of its built files. Paths start at the repository's root. */
export function wordsInFiles(...paths) {
  const code = paths
    .map((path) => readFileSync(new URL(path, ROOT), "utf8").replace(/^\s*(?:import |\/\/|\/?\*).*/gm, ""))
    .join("\n");
  const literals = code.match(/"(?:[^"\\\n]|\\.)*"|`[^`\n]*`|(?<=[=(,[!] ?|^\s*)\/(?:[^/\\\n]|\\.)+\//gm) ?? [];
  const words = literals.flatMap((literal) => {
    const body = literal.slice(1, -1).replace(/\\[bsdwSDW]|\\p\{\w+\}/g, "");
    const whole = literal[0] === '"' && body.length < 30;
    return (whole ? [body] : body.split(/(?<!\\)(?:\(\?<?[:=!]|[|()[\]?*+^$])/)).map((word) =>
      word.replace(/\\(\W)/g, "$1"),
    );
  });
  return [...new Set(words)].filter((word) => word !== "" && word.length < 30);
}

/** The dictionary of every built file in the folder of each given file, and in its subfolders. */
export function wordsInFoldersOf(...paths) {
  const files = paths
    .map(dirname)
    .flatMap((folder) => readdirSync(new URL(folder, ROOT), { recursive: true }).map((name) => `${folder}/${name}`));
  return wordsInFiles(...files.filter((file) => file.endsWith(".js")));
}

/** Has `read` take a value as the file readers hand it on. What they refuse never reaches a row's parser. */
export const onRow = (read) => (value) => {
  if (!sanitizeJson(value)) throw new RowError("bad_json", "It is nested too deep.");
  return read(value);
};

/** Writes an input where a file's reader will find it. The process runs in a scratch folder. */
export function fileWith(name, content) {
  writeFileSync(name, content);
  return { name, size: Buffer.byteLength(content), localPath: async () => name };
}

export async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}
