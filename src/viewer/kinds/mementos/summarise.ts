import { field, type Row } from "../../../datasets/rows.js";
import { CarryOver } from "../../../memento/facts/carry-over.js";
import { type MementoRow, readMemento } from "../../../memento/rows/read-memento.js";
import { traceIdentity } from "../../../memento/rows/review.js";
import { listField } from "../../../memento/traces/memento-shapes.js";
import { scalarText } from "../../../memento/traces/read-traces.js";
import { ratio, sum } from "../../../support/numbers.js";
import type { Summary } from "../../table/table-spec.js";

export const SUMMARISE_MODULE: string = import.meta.url;

/** The viewer's list entry for a trace. A memento row holds reasoning blocks, each with a summary that a judge may score. */
export function summariseTrace(row: Row): Summary {
  const memento = readMemento(row);
  const { problem, blocks, domain, scores, meanScore } = memento;
  const chars = sum(blocks.map(({ text }) => text.length));
  const judged = scores.filter((score) => score !== undefined);
  const identity = traceIdentity(row, memento);
  return {
    title: problem || blocks[0]?.text || "",
    key: identity.key,
    identity,
    cells: {
      domain,
      source: scalarText(field(row, "source")),
      blocks: blocks.length,
      block_chars: ratio(chars, blocks.length, 0),
      ratio: ratio(sum(blocks.map(({ summary }) => summary.length)), chars, 3),
      score: judged.length > 0 ? Math.min(...judged) : (meanScore ?? null),
      ...countFactErrors(row, memento),
    },
  };
}

/** Counts the facts that summaries omit though later text needs them, and the numbers that they invent. */
function countFactErrors(row: Row, { problem, blocks, answer }: MementoRow): { lost: number; invented: number } {
  // The check is slow, so a result stored in the row is used if present.
  const [lost, invented] = ["missing_facts", "invented_numbers"].map((name) => listField(row, name)?.flat().length);
  if (lost !== undefined && invented !== undefined) return { lost, invented };
  const texts = blocks.map(({ text }) => text);
  const factChecker = new CarryOver(problem, texts, answer);
  const checks = blocks.map(({ summary }, at) => factChecker.check(at, summary));
  return {
    lost: sum(checks.map(({ missing }) => missing.length)),
    invented: sum(checks.map(({ invented }) => invented.length)),
  };
}
