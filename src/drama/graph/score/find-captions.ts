import { firstField, isRow, type Row } from "../../../datasets/rows.js";
import { findGraphs } from "../graph-files.js";
import { ID_FIELDS } from "../schema.js";

const CAPTION_FIELDS = ["caption", "captions", "description", "text", "summary", "response", "prediction", "output"];

/** Reads a caption that is a string, or a list of shots or sentences. */
export function asCaptionText(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  return Array.isArray(value) && value.length > 0 && value.every((line) => typeof line === "string")
    ? value.join("\n")
    : undefined;
}

function findCaption(row: Row): string | undefined {
  const found = CAPTION_FIELDS.map((name) => asCaptionText(firstField(row, [name])?.value));
  // An empty "caption" field is a valid caption, so it does not fall through to other fields.
  return found[0] ?? asCaptionText(row.caption) ?? found.find((text) => text !== undefined);
}

/**
 * The `[id, caption]` pairs in a row, which may hold one caption or be a map such as `{"video_1": "…"}`. A caption with
 * no id gets "". Undefined if the row has a graph, or no caption.
 */
export function findCaptions(row: Row): [id: string, caption: string][] | undefined {
  if (Object.keys(row).length === 0 || findGraphs(row)) return undefined;
  const [own, id] = [findCaption(row), firstField(row, ID_FIELDS)?.value];
  if (own !== undefined) return [[String(id ?? "").trim(), own]];
  if (id !== undefined) return undefined;
  const isMap = Object.keys(row).every((key) => /\d/.test(key));
  const entries = Object.entries(row).flatMap(([key, value]): [string, string][] => {
    const caption = isRow(value) ? findCaption(value) : isMap ? asCaptionText(value) : undefined;
    return caption === undefined ? [] : [[isMap || Object.keys(row).length > 1 ? key.trim() : "", caption]];
  });
  return entries.length > 0 ? entries : undefined;
}
