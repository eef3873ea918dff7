import { describeFields, field, firstField, type Row } from "../../datasets/rows.js";
import { withoutEndTokens } from "../../models/thinking/families.js";
import { withThinking } from "../../models/thinking/read-message.js";
import { readThinking } from "../../models/thinking/read-thinking.js";
import { RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { BLOCK_START, escapeMentions, findDelimiter, type MementoResponse, parseResponse } from "../format.js";
import { isErrorMessage, MEAN_SCORE_FIELD } from "../microsoft/pipeline-results.js";
import { parseTurns, requireText } from "../traces/chat-shapes.js";
import { FIELDS } from "../traces/fields.js";
import { joinBlocks, listField, readAnswerColumn, readBlockColumns } from "../traces/memento-shapes.js";
import { readProblemText, scalarText } from "../traces/read-traces.js";

/** A problem, its reasoning cut into blocks with a summary (a memento) of each, and the answer. */
export interface MementoRow extends MementoResponse {
  problem: string;
  domain: string | null;
  sentences: number | undefined;
  /** Each block's judge score; undefined for a block that was not judged. */
  scores: (number | undefined)[];
  /** Whether the build had a judge, even if none of this row's mementos was sent to it. */
  isJudged: boolean;
  /** The row's mean judge score, which is all that Microsoft's pipeline stores. */
  meanScore: number | undefined;
}

const FAULT_TEXTS: Record<string, string> = {
  cut_off: "The response ends before </think>",
  no_summary: "A block has no memento",
  empty_block: "A block is empty",
  stray_text: "Text stands outside any block",
  stray_delimiter: "A delimiter is missing or out of place",
};

/** Reads a row of OpenMementos, our datasets, Microsoft's pipeline or a chat export. Throws its first fault. */
export function readMemento(row: Row): MementoRow {
  const turns = parseTurns(firstField(row, FIELDS.turns)?.value) ?? [];
  const last = turns.findLastIndex(({ role }) => role === "assistant");
  const turn = last === -1 ? undefined : turns[last];
  const responseField = firstField(row, [...FIELDS.response, ...FIELDS.prediction])?.value;
  if (responseField === undefined) requireText(turn?.unread, "response");
  const text = responseField ?? (turn && withThinking(turn.thinking, turn.text, turn.isCutOff));
  const fromColumns = readListColumns(row);
  const hasDelimiters = typeof text === "string" && text.includes(BLOCK_START);
  const response = hasDelimiters ? readResponseText(text) : fromColumns;
  if (!response) {
    const cause =
      text === undefined
        ? `It has no response and no blocks (its fields: ${describeFields(row)})`
        : "Its response has no blocks";
    throw new RowError("no_blocks", `${cause}. To turn traces into mementos, use: recapkit memento build`);
  }
  if (hasDelimiters && fromColumns) requireAgreement(response, fromColumns);
  requireAnswerOutsideBlocks(response);
  const problemText = readProblemText(row, last > 0 ? turns.slice(0, last) : undefined);
  requireText(problemText.unread, "problem");
  const placeholder = response.blocks.find(({ summary }) => isErrorMessage(summary));
  if (placeholder)
    throw new RowError(
      "placeholder_summary",
      `A memento is an error message: "${excerpt(placeholder.summary)}". Build the row again.`,
    );

  const scores = listField(row, "judge_scores") ?? [];
  const judged = (listField(row, "judged_blocks") ?? [...scores.keys()]).map(Number);
  const scoreOf = new Map(judged.map((block, at): [number, unknown] => [block, scores[at]]).reverse());
  const asScore = (value: unknown): number | undefined =>
    scalarText(value) === null || Number.isNaN(Number(value)) ? undefined : Number(value);
  return {
    ...response,
    problem: problemText.problem,
    domain: scalarText(field(row, "domain")),
    sentences: listField(row, "sentences")?.length,
    scores: response.blocks.map((_, block) => asScore(scoreOf.get(block))),
    isJudged: scores.length > 0 || field(row, "judge") !== undefined,
    meanScore: asScore(field(row, MEAN_SCORE_FIELD)),
  };
}

function readResponseText(text: string): MementoResponse {
  const { faults, blocks, answer } = parseResponse(text);
  if (faults.length === 0)
    return {
      blocks: blocks.map((block) => ({ text: escapeMentions(block.text), summary: escapeMentions(block.summary) })),
      answer: escapeMentions(withoutEndTokens(answer)),
    };
  const { kind, offset } = faults[0];
  const near = excerpt(text.slice(Math.max(0, offset - 30), offset + 30));
  throw new RowError(kind, `${FAULT_TEXTS[kind]}, at character ${offset} ("${near}"). Repair or remove the row.`);
}

/** Catches a row whose trace had unrecognised thinking markers, so that its answer ended up in the blocks. */
function requireAnswerOutsideBlocks({ blocks, answer }: MementoResponse): void {
  const inner = answer === "" ? readThinking(joinBlocks(blocks)) : undefined;
  if (inner?.thinking !== undefined && inner.answer !== "")
    throw new RowError(
      "foreign_marker",
      "Its blocks hold another model family's markers, and the answer. Build the row again from its trace.",
    );
}

/** Reads the blocks from the `blocks`, `sentences` and `block_summaries` columns, if the row has them. */
function readListColumns(row: Row): MementoResponse | undefined {
  const fromColumns = readBlockColumns(row);
  if (!fromColumns) return undefined;
  const { texts, summaries } = fromColumns;
  if (!texts?.length)
    throw new RowError("bad_ranges", "Its blocks are not [first, last] ranges that cover its sentences in order.");
  if (summaries.length !== texts.length)
    throw new RowError("no_summary", `It has ${texts.length} blocks but ${summaries.length} mementos.`);
  const blocks = texts.map((text, index) => {
    const summary = typeof summaries[index] === "string" ? summaries[index].trim() : "";
    const emptyKind = summary === "" ? "no_summary" : text.trim() === "" && "empty_block";
    const kind = emptyKind || (findDelimiter(text + summary) && "stray_delimiter");
    if (kind) throw new RowError(kind, `${FAULT_TEXTS[kind]}: block ${index + 1}. Repair or remove the row.`);
    return { text, summary };
  });
  const answer = readAnswerColumn(row);
  if (findDelimiter(answer))
    throw new RowError("stray_delimiter", "Its answer holds a delimiter. Repair or remove the row.");
  return { blocks, answer };
}

/** Checks that the response and the list columns agree. It ignores white space, which OpenMementos trims. */
function requireAgreement(fromResponse: MementoResponse, fromColumns: MementoResponse): void {
  const same = (a: string, b: string): boolean => a === b || a.replace(/\s+/g, "") === b.replace(/\s+/g, "");
  const differs = fromResponse.blocks.findIndex(({ text, summary }, index) => {
    const other = fromColumns.blocks[index];
    return !other || !same(text, other.text) || !same(summary, other.summary);
  });
  if (differs === -1 && fromResponse.blocks.length === fromColumns.blocks.length) return;
  const where = differs === -1 ? fromResponse.blocks.length + 1 : differs + 1;
  throw new RowError(
    "columns_disagree",
    `Its response and its sentences, blocks and block_summaries differ at block ${where}.`,
  );
}
