import { isQuoted } from "../models/thinking/mentions.js";

export const BLOCK_START = "<|block_start|>";
const BLOCK_END = "<|block_end|>";
const SUMMARY_START = "<|summary_start|>";
const SUMMARY_END = "<|summary_end|>";
export const THINK_START = "<think>";
export const THINK_END = "</think>";

/** The four special tokens of a memento model. */
export const DELIMITERS: readonly string[] = [BLOCK_START, BLOCK_END, SUMMARY_START, SUMMARY_END];

const DELIMITER = /<\|(?:block|summary)_(?:start|end)\|>|<\/?think>/;

/** A block of reasoning and its memento: the short summary that stays in the KV cache after the block is evicted. */
export interface MementoBlock {
  text: string;
  summary: string;
}

export interface MementoResponse {
  blocks: MementoBlock[];
  answer: string;
}

export interface ResponseFault {
  /** `cut_off`, `no_summary`, `empty_block`, `stray_text` or `stray_delimiter`. */
  kind: string;
  /** An index into the parsed text. */
  offset: number;
}

export interface ParsedResponse extends MementoResponse {
  faults: ResponseFault[];
}

/** The first block, summary or think delimiter in a text. */
export function findDelimiter(text: string): string | undefined {
  return DELIMITER.exec(text)?.[0];
}

/**
 * Inserts a space into each delimiter that a text merely quotes, so that chat templates and servers do not treat it as
 * the real token. `part` is the thinking or the answer alone, so any think tag left in it is such a mention.
 */
export function escapeMentions(part: string): string {
  return part.replace(new RegExp(DELIMITER, "g"), (mark: string, at: number) =>
    mark.includes("think") || isQuoted(part, at, at + mark.length) ? `< ${mark.slice(1)}` : mark,
  );
}

/**
 * Writes the assistant turn of a memento row. Block text is written exactly as given.
 *
 * @example formatResponse({ blocks: [{ text: "2 + 2 is 4.", summary: "Sum: 4." }], answer: "4" })
 */
export function formatResponse({ blocks, answer }: MementoResponse): string {
  const pairs = blocks.map(
    ({ text, summary }) => `${BLOCK_START}${text}${BLOCK_END}\n${SUMMARY_START}${summary}${SUMMARY_END}\n`,
  );
  return `${THINK_START}\n${pairs.join("")}${THINK_END}\n${answer}`;
}

/**
 * Reads a response, well-formed or not, and never throws. Block text is kept exactly; summaries and the answer
 * are trimmed. The opening think tag may be absent, as it is when a chat template puts it in the prompt.
 *
 * @example parseResponse(row.response).blocks.map((block) => block.summary)
 */
export function parseResponse(text: string): ParsedResponse {
  const blocks: MementoBlock[] = [];
  const faults: ResponseFault[] = [];
  let state = "between" as "between" | "block" | "after_block" | "summary";
  let from = 0;
  const fault = (kind: string, offset: number): void => void faults.push({ kind, offset });

  const takeText = (end: number): void => {
    const piece = text.slice(from, end);
    if (state === "block") blocks[blocks.length - 1].text += piece;
    else if (state === "summary") blocks[blocks.length - 1].summary += piece;
    else if (piece.trim() !== "") fault("stray_text", from + piece.search(/\S/));
  };
  const finishBlock = (offset: number, hasSummaryEnd: boolean): void => {
    if (state === "between") return;
    const block = blocks[blocks.length - 1];
    block.summary = block.summary.trim();
    if (block.summary === "") fault("no_summary", offset);
    else if (!hasSummaryEnd) fault("stray_delimiter", offset);
    if (block.text.trim() === "") fault("empty_block", offset);
    state = "between";
  };

  // A quoted think tag is skipped. The other delimiters count wherever they are, as they do during decoding.
  const marks = [...text.matchAll(new RegExp(DELIMITER, "g"))].filter(
    ({ 0: mark, index }) => !mark.includes("think") || !isQuoted(text, index, index + mark.length),
  );
  for (const [at, { 0: mark, index }] of marks.entries()) {
    takeText(index);
    const isFirst = from === 0;
    from = index + mark.length;
    if (mark === THINK_END) {
      finishBlock(index, false);
      if (marks[at + 1]) fault("stray_delimiter", marks[at + 1].index);
      return { blocks, answer: text.slice(from).trim(), faults };
    }
    if (mark === BLOCK_START) {
      finishBlock(index, false);
      blocks.push({ text: "", summary: "" });
      state = "block";
    } else if (mark === BLOCK_END && state === "block") {
      state = "after_block";
    } else if (mark === SUMMARY_START && (state === "after_block" || state === "block")) {
      if (state === "block") fault("stray_delimiter", index);
      state = "summary";
    } else if (mark === SUMMARY_END && state === "summary") {
      finishBlock(index, true);
    } else if (mark !== THINK_START || !isFirst) {
      fault("stray_delimiter", index);
    }
  }
  takeText(text.length);
  if (state === "summary") blocks[blocks.length - 1].summary = blocks[blocks.length - 1].summary.trim();
  fault("cut_off", text.length);
  return { blocks, answer: "", faults };
}
