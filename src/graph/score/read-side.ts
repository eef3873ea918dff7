import { createReadStream, statSync } from "node:fs";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { firstField, structured } from "../../datasets/rows.js";
import { RecapkitError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { captionOf } from "../extract/extract-graph.js";
import { readGraphs } from "../graph-files.js";
import { looksLikeGraph, type SceneGraph } from "../schema.js";

export type Given = string | SceneGraph | { caption: string };

export type Side = { graph: unknown } | { caption: string };

type Options = HubOptions & { encoding: string; id?: string };

const TABLE = /^hf:|\.(?:(?:nd)?jsonl?|parquet|[ct]sv)(?:\.gz)?$/i;
const MAX_TEXT_BYTES = 2 ** 24;

/** What a user gave: a graph, a file of graphs, a text file, `-`, or the caption itself. */
export async function readSide(given: Given, options: Options): Promise<Side> {
  if (typeof given !== "string")
    return "caption" in given && !looksLikeGraph(given as unknown)
      ? { caption: captionOf(String(given.caption)) }
      : { graph: given };
  const file = given.length < 1000 && !given.includes("\n") ? statOf(given) : undefined;
  const isName = file !== undefined || /^hf:\S+$|^\S+\.[A-Za-z]{2,7}$|^[\w.~-]*\/\S+$|\.(?:jsonl?|txt)$/.test(given);
  if (given !== "-" && !isName) return ofText(given, "The text");
  if (TABLE.test(given)) return { graph: chosen(await readGraphs([given], options), given, options.id) };
  if (given !== "-" && (!file || file.isDirectory()))
    throw new RecapkitError("input_not_found", `${given}: no such file.`);
  const bytes = await bytesOf(file ? createReadStream(given) : process.stdin, given);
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
  return ofText(text, given);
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

function ofText(text: string, name: string): Side {
  if (!/^\s*\{/.test(text)) return { caption: captionOf(text) };
  const value = structured(text);
  const caption = firstField(value, ["caption"])?.value;
  if (looksLikeGraph(value) || text.trim() === "{}") return { graph: value };
  if (typeof caption === "string") return { caption: captionOf(caption) };
  throw new RecapkitError("bad_graph", `${name} starts like JSON, but is not an object with "nodes" and "edges".`);
}

function chosen(graphs: Map<string, unknown>, name: string, id: string | undefined): unknown {
  if (id !== undefined && graphs.has(id)) return graphs.get(id);
  if (graphs.size === 0) throw new RecapkitError("no_rows", `${name} holds no graph.`);
  if (graphs.size === 1 && (id === undefined || graphs.has(""))) return [...graphs.values()][0];
  const some = excerpt([...graphs.keys()].slice(0, 4).join(", "), 100);
  const cause = id === undefined ? `holds ${graphs.size} graphs` : `has no graph ${id}`;
  throw new RecapkitError("bad_option", `${name} ${cause}. Choose one with --id, such as ${some}.`);
}
