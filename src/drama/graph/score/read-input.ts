import { createReadStream, statSync } from "node:fs";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { findSources } from "../../../datasets/find-sources.js";
import type { HubOptions } from "../../../datasets/hub/hub-client.js";
import { readRows } from "../../../datasets/read-rows.js";
import { describeFields, describePlace, isRow, parseIfJson } from "../../../datasets/rows.js";
import { codeOf, RecapkitError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import type { GraphOrCaption } from "../align/alignment.js";
import { unwrapCaption } from "../extract/extract-graph.js";
import { findGraphs, readGraphs } from "../graph-files.js";
import { ID_FIELDS, looksLikeGraph } from "../schema.js";
import { asCaptionText, findCaptions } from "./find-captions.js";
import type { ScoreInput } from "./options.js";

type Options = HubOptions & { encoding: string; id?: string };

const TABLE_FILE = /^hf:|\.(?:(?:nd)?jsonl?|parquet|[ct]sv)(?:\.gz)?$/i;
const MAX_TEXT_BYTES = 2 ** 24;

/** Resolves one argument of `drama score`: a graph, a file of graphs or captions, a text file, `-`, or a caption. */
export async function readScoreInput(given: ScoreInput, options: Options): Promise<GraphOrCaption> {
  if (typeof given !== "string")
    return "caption" in given && !looksLikeGraph(given as unknown)
      ? { caption: unwrapCaption(asCaptionText(given.caption) ?? String(given.caption)) }
      : { graph: given };
  const file = given.length < 1000 && !given.includes("\n") ? tryStat(given) : undefined;
  const isPath = file !== undefined || /^hf:\S+$|^\S+\.[A-Za-z]{2,7}$|^[\w.~-]*\/\S+$|\.(?:jsonl?|txt)$/.test(given);
  if (given !== "-" && !isPath) return parseText(given, "The text", options.id);
  if (TABLE_FILE.test(given)) return readTable(given, options);
  if (given !== "-" && (!file || file.isDirectory()))
    throw new RecapkitError("input_not_found", `${given}: no such file.`);
  return parseText(await readText(file ? createReadStream(given) : process.stdin, given, options), given, options.id);
}

/** Reads a JSON, CSV or Parquet file as graphs or, if it holds none, as captions. */
async function readTable(name: string, options: Options): Promise<GraphOrCaption> {
  try {
    return { graph: pickById(await readGraphs([name], options), "graph", name, options.id) };
  } catch (error) {
    if (codeOf(error) !== "bad_graph") throw error;
    const entries: [string, string][] = [];
    const sources = await findSources([name], options);
    for await (const found of readRows(sources, { ...options, expected: ["caption", ...ID_FIELDS] })) {
      // A JSON file may hold a bare string, or a list of sentences, which is not a row.
      if ("fault" in found && entries.length === 0 && name.toLowerCase().endsWith(".json") && tryStat(name)?.isFile()) {
        const caption = parseJsonCaption(await readText(createReadStream(name), name, options));
        if (caption !== undefined) return { caption: unwrapCaption(caption) };
      }
      if ("fault" in found || findGraphs(found.row)) throw error;
      const captions = findCaptions(found.row);
      if (!captions)
        throw new RecapkitError(
          "bad_graph",
          `${describePlace(found.place)}: no graph or caption is among its fields (${describeFields(found.row)}). Put a caption's text in "caption".`,
        );
      for (const entry of captions) entries.push(entry);
    }
    return pickCaption(entries, name, options.id);
  }
}

async function readText(stream: AsyncIterable<Buffer>, given: string, options: Options): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_TEXT_BYTES)
      throw new RecapkitError("too_large", `${given} is far too large for one caption or graph. The limit is 16 MB.`);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  const encoding = getBOMEncoding(bytes) ?? options.encoding;
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new RecapkitError(
      "bad_encoding",
      `${given} is not ${encoding} text. Name its encoding, such as --encoding gbk.`,
    );
  }
  if (text.trim() === "") throw new RecapkitError("no_rows", `${given} is empty.`);
  return text;
}

function tryStat(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    // The text is probably a caption, which may be too long for a path.
    return undefined;
  }
}

function parseJsonCaption(json: string): string | undefined {
  try {
    return asCaptionText(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** Reads text that is JSON, JSON lines or a plain caption. */
function parseText(text: string, name: string, id: string | undefined): GraphOrCaption {
  const value = parseIfJson(text);
  if (looksLikeGraph(value) || text.trim() === "{}") return { graph: value };
  const rows = typeof value === "string" ? text.trim().split("\n").map(parseIfJson) : [value].flat();
  if (rows.length > 0 && rows.every(isRow)) {
    const [graphs, captions] = [rows.map(findGraphs), rows.map(findCaptions)];
    if (graphs.every((found) => found !== undefined))
      return { graph: pickById(new Map(graphs.flat()), "graph", name, id) };
    if (captions.every((found) => found !== undefined)) return pickCaption(captions.flat(), name, id);
  }
  if (!/^\s*(?:\[\s*)?\{/.test(text))
    return { caption: unwrapCaption((Array.isArray(value) && asCaptionText(value)) || text) };
  throw new RecapkitError(
    "bad_graph",
    `${name} starts like JSON, but is not an object with "nodes" and "edges", or with a "caption".`,
  );
}

/** Picks one caption. Exact repeats are merged, and several captions without ids are numbered from 1. */
function pickCaption(entries: [id: string, caption: string][], name: string, id: string | undefined): GraphOrCaption {
  const byId = new Map<string, Set<string>>();
  for (const [at, [given, caption]] of entries.entries()) {
    const key = given === "" && entries.length > 1 ? String(at + 1) : given;
    byId.set(key, (byId.get(key) ?? new Set<string>()).add(unwrapCaption(caption.replaceAll("\r\n", "\n"))));
  }
  const [caption, other] = pickById(byId, "caption", name, id);
  if (other !== undefined)
    throw new RecapkitError("bad_option", `${name} has two different captions with one id. Keep one.`);
  return { caption };
}

/** Picks the entry with this id, or the only entry. Otherwise throws an error that suggests ids. */
function pickById<Value>(all: Map<string, Value>, noun: string, name: string, id: string | undefined): Value {
  if (id !== undefined && all.has(id)) return all.get(id) as Value;
  if (all.size === 0) throw new RecapkitError("no_rows", `${name} holds no ${noun}.`);
  if (all.size === 1 && (id === undefined || all.has(""))) return [...all.values()][0];
  const some = excerpt([...all.keys()].slice(0, 4).join(", "), 100);
  const cause = id === undefined ? `holds ${all.size} ${noun}s` : `has no ${noun} ${id}`;
  throw new RecapkitError("bad_option", `${name} ${cause}. Choose one with --id, such as ${some}.`);
}
