import type { Row } from "../../datasets/rows.js";
import { endsAbruptly } from "../../evaluation/answers/endings.js";
import { countTokens } from "../../models/tokenizer.js";
import { RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { CarryOver } from "../facts/carry-over.js";
import { traceFingerprint } from "../rows/fingerprint.js";
import { listNotes } from "../rows/notes.js";
import { readMemento } from "../rows/read-memento.js";
import { measureBlock, type RowMeasure } from "../rows/statistics.js";

export const MEASURE_MODULE: string = import.meta.url;

/** Validates one row and measures its blocks, on a worker thread. Throws a `RowError` for the row's first fault. */
export function measureRow(row: Row): RowMeasure & { notes: string[]; fingerprint: string } {
  const { problem, blocks, answer, domain, sentences, scores } = readMemento(row);
  const texts = blocks.map(({ text }) => text);
  if (endsAbruptly(answer, [problem, ...texts].join("\n")))
    throw new RowError(
      "cut_off",
      `Its answer is cut off, ending "${excerpt(answer.slice(-40))}". Repair or remove the row.`,
    );
  // This checks that each block's summary (its memento) keeps the facts that later text reuses.
  const carryOver = new CarryOver(problem, texts, answer);
  const notes = {
    no_problem: problem.trim() === "",
    no_answer: answer === "",
    memento_longer_than_block: blocks.some(({ text, summary }) => summary.length > text.length),
  };
  return {
    domain,
    sentences,
    blocks: blocks.map((block, index) => ({
      ...measureBlock(block, countTokens(block.text), carryOver.required(index), carryOver.check(index, block.summary)),
      score: scores[index],
    })),
    notes: listNotes(notes),
    fingerprint: traceFingerprint(problem, blocks),
  };
}
