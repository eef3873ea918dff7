import { firstField, isRow, type Row } from "../../../datasets/rows.js";
import { graphsIn } from "../graph-files.js";
import { ID_FIELDS } from "../schema.js";

const CAPTION_FIELDS = ["caption", "captions", "description", "text", "summary", "response", "prediction", "output"];

/** A caption may be a list of its shots or sentences. */
export function textIn(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  return Array.isArray(value) && value.length > 0 && value.every((line) => typeof line === "string")
    ? value.join("\n")
    : undefined;
}

function captionIn(row: Row): string | undefined {
  const found = CAPTION_FIELDS.map((name) => textIn(firstField(row, [name])?.value));
  // An empty caption is still one, and no other field may stand in for it.
  return found[0] ?? textIn(row.caption) ?? found.find((text) => text !== undefined);
}

/**
 * The captions in one row, by id: its own, or those of a map such as `{"video_1": "…"}`. A lone caption has the id "".
 * Undefined for a row that has a graph, or no caption.
 */
export function captionsIn(row: Row): [id: string, caption: string][] | undefined {
  if (Object.keys(row).length === 0 || graphsIn(row)) return undefined;
  const [own, id] = [captionIn(row), firstField(row, ID_FIELDS)?.value];
  if (own !== undefined) return [[String(id ?? "").trim(), own]];
  if (id !== undefined) return undefined;
  const isMap = Object.keys(row).every((key) => /\d/.test(key));
  const entries = Object.entries(row).flatMap(([key, value]): [string, string][] => {
    const caption = isRow(value) ? captionIn(value) : isMap ? textIn(value) : undefined;
    return caption === undefined ? [] : [[isMap || Object.keys(row).length > 1 ? key.trim() : "", caption]];
  });
  return entries.length > 0 ? entries : undefined;
}
