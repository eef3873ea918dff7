import { jsonrepair } from "jsonrepair";
import { field, firstField, parseIfJson, type Row } from "../../../datasets/rows.js";
import { readThinking } from "../../../models/thinking/read-thinking.js";
import { type Fault, RowError } from "../../../support/errors.js";
import { readText } from "../../annotations/clip.js";
import { MAX_CAPTION_CHARS, unwrapCaption } from "../../graph/extract/extract-graph.js";
import { GRAPH_LIMITS } from "../../graph/schema.js";
import { parseRollout } from "../../task/rollout.js";
import { CATEGORIES, EVENTS } from "./layout.js";

export interface CaptionReference {
  /** The reference caption. A row with only events has them here, one to a line. */
  reference: string;
  events: string[];
  category: string | null;
}

export type PredictedCaption = { caption: string } | { fault: Fault };

/** What Tarsier's script saves in place of a caption that it could not generate. */
const FAILED_GENERATION = "<error>";

export function parseReference(row: Row, path: string | undefined): CaptionReference {
  const events = readEvents(firstField(row, EVENTS)?.value);
  const reference = unwrapCaption((path && readCaption(row, path, "reference")) ?? "") || events.join("\n");
  if (reference === "") throw new RowError("no_reference", `Its ${path ?? "list of events"} is empty.`);
  if (Math.max(reference.length, events.join().length) > MAX_CAPTION_CHARS || events.length > GRAPH_LIMITS.nodes)
    throw new RowError(
      "too_long",
      `Its reference is over the limit of ${MAX_CAPTION_CHARS} characters or ${GRAPH_LIMITS.nodes} events.`,
    );
  return { reference, events, category: readText(row, CATEGORIES) ?? null };
}

/** Reads a predicted caption, which may be a whole rollout or may follow the model's thinking. */
export function parsePrediction(row: Row, path: string): string {
  const text = readCaption(row, path, "prediction");
  if (text === undefined || text === FAILED_GENERATION)
    throw new RowError("no_prediction", `Its ${path} is ${text ?? "empty"}. Generate it again.`);
  return parseRollout(text).caption ?? readThinking(text).answer.trim();
}

function readCaption(row: Row, path: string, role: string): string | undefined {
  const value = parseIfJson(field(row, path));
  const items = value === undefined ? [] : [value].flat();
  // A list may be one caption's sentences or several captions, and their scores would differ.
  if (items.length > 1)
    throw new RowError(
      `bad_${role}`,
      `Its ${path} is a list of ${items.length}. Give each ${role} as one text, in its own row.`,
    );
  if (items.length === 1 && typeof items[0] !== "string") throw new RowError(`bad_${role}`, `Its ${path} is not text.`);
  return readText({ text: items[0] }, ["text"]);
}

function readEvents(value: unknown): string[] {
  const items = value === undefined ? [] : typeof value === "string" ? parseCell(value) : value;
  if (!Array.isArray(items) || items.some((item) => typeof item !== "string"))
    throw new RowError("bad_reference", "Its events are not a list of sentences.");
  return items.map((event: string) => event.trim()).filter(Boolean);
}

/** A table's cell holds a list as JSON, as Python prints it, or one item to a line. */
function parseCell(cell: string): unknown {
  if (!/^\s*\[\s*["'\]]/.test(cell) || cell.length > 2 * MAX_CAPTION_CHARS)
    return readText({ cell }, ["cell"])?.split(/\n| \| /) ?? [];
  try {
    return JSON.parse(jsonrepair(cell));
  } catch {
    return undefined;
  }
}
