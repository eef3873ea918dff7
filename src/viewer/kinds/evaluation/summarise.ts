import { field, type Row } from "../../../datasets/rows.js";
import { countScored, type Item } from "../../../evaluation/items.js";
import { shortHashOf } from "../../../support/hash.js";
import { excerpt } from "../../../support/text.js";
import type { Summary } from "../../table/table-spec.js";

/** A worker thread imports this file by this URL, to turn rows into entries of the viewer's lists. */
export const SUMMARISE_MODULE: string = import.meta.url;

const CAPTION_CELLS = [
  "graph_reward",
  "reward",
  "precision",
  "recall",
  "contradicted_share",
  "invented_share",
  "caption_words",
];

/** The key that an item (question) shares with its samples (responses). Only video items have a `language`. */
export function itemGroup({ id, key, question, language }: Item): string {
  // The ids of text problems may repeat, so the question is hashed too.
  return language === undefined ? shortHashOf([id, question]) : key;
}

export function summariseItem(row: Row): Summary {
  const item = row as unknown as Item;
  const { id, question, gold, type, task_type, category, language, verdicts, scores } = item;
  const judged = countScored(verdicts) - verdicts.graded;
  const outcome =
    judged === 0 ? null : verdicts.correct === judged ? "always" : verdicts.correct === 0 ? "never" : "sometimes";
  const { unparsed, failed } = verdicts;
  return {
    id,
    title: question,
    search: gold ?? "",
    group: itemGroup(item),
    cells: { ...scores, type, task_type, category, language, outcome, unparsed, failed },
  };
}

export function summariseSample(row: Row): Summary {
  const [id, question] = [String(row.qid ?? row.id), String(row.question ?? row.problem ?? row.reference)];
  const number = (value: unknown): number | null => (typeof value === "number" ? value : null);
  const answer = typeof row.extracted === "string" ? excerpt(row.extracted, 40) : null;
  const ending = row.finish_reason === "length" ? "cut off" : row.finish_reason ? "finished" : null;
  return {
    id,
    title: question,
    search: answer ?? (typeof row.prediction === "string" ? excerpt(row.prediction, 1000) : ""),
    group: typeof row.item_key === "string" ? row.item_key : shortHashOf([id, excerpt(question, 200)]),
    cells: {
      verdict: String(row.verdict),
      answer,
      grade: number(row.grade),
      ...Object.fromEntries(CAPTION_CELLS.map((name) => [name, number(row[name])])),
      ending: row.looping === true ? "looping" : ending,
      tokens: number(row.tokens ?? field(row, "usage.completion_tokens")),
      peak_tokens: number(row.peak_tokens),
    },
  };
}
