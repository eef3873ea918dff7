import { firstField, parseIfJson, type Row } from "../../datasets/rows.js";
import type { MementoBlock } from "../format.js";

export function listField(row: Row, ...names: string[]): unknown[] | undefined {
  const value = parseIfJson(firstField(row, names)?.value);
  return Array.isArray(value) ? value : undefined;
}

export function isTextList(list: unknown[] | undefined): list is string[] {
  return list?.every((item) => typeof item === "string") ?? false;
}

/** Joins sentences or blocks. `glue` is added only if they seem to have been trimmed, as in the OpenMementos dataset. */
export function joinParts(parts: readonly string[], glue: string): string {
  const seams = parts.slice(1).map((part, index) => parts[index].slice(-3) + part.slice(0, 1));
  const needsNoGlue = seams.some((seam) => /\s.?$/.test(seam)) || seams.every((seam) => /[。！？]/.test(seam));
  return parts.join(needsNoGlue ? "" : glue);
}

/** Parses `[first, last]` ranges. Undefined unless they cover all `count` sentences in order with no gap. */
export function parseBlockRanges(list: unknown[], count: number): [number, number][] | undefined {
  const ranges: [number, number][] = [];
  for (const item of list) {
    const [first, last] = Array.isArray(item) && item.length === 2 ? item.map(Number) : [];
    if (first !== (ranges.at(-1)?.[1] ?? -1) + 1 || !Number.isInteger(last) || last < first) return undefined;
    ranges.push([first, last]);
  }
  return ranges.at(-1)?.[1] === count - 1 ? ranges : undefined;
}

/** Reads a row's reasoning blocks, given as texts or sentence ranges, and their summaries. Bad ranges give no `texts`. */
export function readBlockColumns(row: Row): { texts: string[] | undefined; summaries: unknown[] } | undefined {
  const blocks = listField(row, "blocks");
  if (!blocks) return undefined;
  const summaries = listField(row, "block_summaries", "summaries") ?? [];
  if (isTextList(blocks)) return { texts: blocks, summaries };
  const sentences = listField(row, "sentences");
  if (!isTextList(sentences)) return { texts: undefined, summaries };
  const texts = parseBlockRanges(blocks, sentences.length)?.map(([first, last]) =>
    joinParts(sentences.slice(first, last + 1), " "),
  );
  return { texts, summaries };
}

export function readAnswerColumn(row: Row): string {
  return String(firstField(row, ["final_response", "think_suffix", "answer"])?.value ?? "").trim();
}

export function joinBlocks(blocks: readonly MementoBlock[]): string {
  const texts = blocks.map(({ text }) => text);
  return joinParts(texts, "\n\n");
}
