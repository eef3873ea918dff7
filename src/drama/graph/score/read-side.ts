import { createReadStream, statSync } from "node:fs";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { findSources } from "../../../datasets/find-sources.js";
import type { HubOptions } from "../../../datasets/hub/hub-client.js";
import { readRows } from "../../../datasets/read-rows.js";
import { describeFields, describePlace, isRow, structured } from "../../../datasets/rows.js";
import { codeOf, RecapkitError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import { captionOf } from "../extract/extract-graph.js";
import { graphsIn, readGraphs } from "../graph-files.js";
import { ID_FIELDS, looksLikeGraph } from "../schema.js";
import { captionsIn, textIn } from "./caption-files.js";
import type { ScoreInput } from "./options.js";

export type Side = { graph: unknown } | { caption: string };

type Options = HubOptions & { encoding: string; id?: string };

const TABLE = /^hf:|\.(?:(?:nd)?jsonl?|parquet|[ct]sv)(?:\.gz)?$/i;
const MAX_TEXT_BYTES = 2 ** 24;

/** What a user gave: a graph, a file of graphs or captions, a text file, `-`, or the caption itself. */
export async function readSide(given: ScoreInput, options: Options): Promise<Side> {
  if (typeof given !== "string")
    return "caption" in given && !looksLikeGraph(given as unknown)
      ? { caption: captionOf(textIn(given.caption) ?? String(given.caption)) }
      : { graph: given };
  const file = given.length < 1000 && !given.includes("\n") ? statOf(given) : undefined;
  const isName = file !== undefined || /^hf:\S+$|^\S+\.[A-Za-z]{2,7}$|^[\w.~-]*\/\S+$|\.(?:jsonl?|txt)$/.test(given);
  if (given !== "-" && !isName) return ofText(given, "The text", options.id);
  if (TABLE.test(given)) return ofTable(given, options);
  if (given !== "-" && (!file || file.isDirectory()))
    throw new RecapkitError("input_not_found", `${given}: no such file.`);
  return ofText(await textOf(file ? createReadStream(given) : process.stdin, given, options), given, options.id);
}

async function ofTable(name: string, options: Options): Promise<Side> {
  try {
    return { graph: chosen(await readGraphs([name], options), "graph", name, options.id) };
  } catch (error) {
    if (codeOf(error) !== "bad_graph") throw error;
    const entries: [string, string][] = [];
    for await (const found of readRows(await findSources([name], options), {
      ...options,
      expected: ["caption", ...ID_FIELDS],
    })) {
      // Such as JSON that is one string.
      if ("fault" in found && entries.length === 0 && name.toLowerCase().endsWith(".json") && statOf(name)?.isFile()) {
        const caption = jsonText(await textOf(createReadStream(name), name, options));
        if (caption !== undefined) return { caption: captionOf(caption) };
      }
      if ("fault" in found || graphsIn(found.row)) throw error;
      const captions = captionsIn(found.row);
      if (!captions)
        throw new RecapkitError(
          "bad_graph",
          `${describePlace(found.place)}: no graph or caption is among its fields (${describeFields(found.row)}). Put a caption's text in "caption".`,
        );
      for (const entry of captions) entries.push(entry);
    }
    return ofCaptions(entries, name, options.id);
  }
}

async function textOf(stream: AsyncIterable<Buffer>, given: string, options: Options): Promise<string> {
  const bytes = await bytesOf(stream, given);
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

async function bytesOf(stream: AsyncIterable<Buffer>, name: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_TEXT_BYTES)
      throw new RecapkitError("too_large", `${name} is far too large for one caption or graph. The limit is 16 MB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    // A caption is no valid path, and may be too long for one.
    return undefined;
  }
}

function jsonText(json: string): string | undefined {
  try {
    return textIn(JSON.parse(json));
  } catch {
    return undefined;
  }
}

function ofText(text: string, name: string, id: string | undefined): Side {
  const value = structured(text);
  if (looksLikeGraph(value) || text.trim() === "{}") return { graph: value };
  const rows = typeof value === "string" ? text.trim().split("\n").map(structured) : [value].flat();
  if (rows.length > 0 && rows.every(isRow)) {
    const [graphs, captions] = [rows.map(graphsIn), rows.map(captionsIn)];
    if (graphs.every((found) => found !== undefined))
      return { graph: chosen(new Map(graphs.flat()), "graph", name, id) };
    if (captions.every((found) => found !== undefined)) return ofCaptions(captions.flat(), name, id);
  }
  if (!/^\s*(?:\[\s*)?\{/.test(text)) return { caption: captionOf((Array.isArray(value) && textIn(value)) || text) };
  throw new RecapkitError(
    "bad_graph",
    `${name} starts like JSON, but is not an object with "nodes" and "edges", or with a "caption".`,
  );
}

/** M-Drama repeats a clip's caption beside each of its questions. Several with no id go by their number. */
function ofCaptions(entries: [id: string, caption: string][], name: string, id: string | undefined): Side {
  const byId = new Map<string, Set<string>>();
  for (const [at, [given, caption]] of entries.entries()) {
    const key = given === "" && entries.length > 1 ? String(at + 1) : given;
    byId.set(key, (byId.get(key) ?? new Set<string>()).add(captionOf(caption.replaceAll("\r\n", "\n"))));
  }
  const [caption, other] = chosen(byId, "caption", name, id);
  if (other !== undefined)
    throw new RecapkitError("bad_option", `${name} has two different captions with one id. Keep one.`);
  return { caption };
}

function chosen<Value>(all: Map<string, Value>, noun: string, name: string, id: string | undefined): Value {
  if (id !== undefined && all.has(id)) return all.get(id) as Value;
  if (all.size === 0) throw new RecapkitError("no_rows", `${name} holds no ${noun}.`);
  if (all.size === 1 && (id === undefined || all.has(""))) return [...all.values()][0];
  const some = excerpt([...all.keys()].slice(0, 4).join(", "), 100);
  const cause = id === undefined ? `holds ${all.size} ${noun}s` : `has no ${noun} ${id}`;
  throw new RecapkitError("bad_option", `${name} ${cause}. Choose one with --id, such as ${some}.`);
}
