import { fieldKey } from "../../datasets/rows.js";

/** Multiple choice, open-ended, or a summary of the clip. */
export type TaskType = "MC" | "OE" | "SUMMARY";

const SPELLINGS: [TaskType, string[]][] = [
  ["MC", ["mc", "mcq", "multiplechoice", "choice"]],
  ["OE", ["oe", "openended", "open", "freeform"]],
  ["SUMMARY", ["summary", "summarization", "summarisation", "caption", "synopsis"]],
];

export function parseTaskType(label: unknown): TaskType | undefined {
  const word = fieldKey(String(label));
  return SPELLINGS.find(([, words]) => words.includes(word))?.[0];
}

/**
 * Takes the first label that names a type. M-Drama's `task_type` is mostly a content category that names none, and then
 * an answer that is a choice's letter means multiple choice.
 */
export function inferTaskType(labels: readonly unknown[], answer: string): TaskType {
  const named = labels.map(parseTaskType).find(Boolean);
  return named ?? (/^\(?[A-J](?:[.)]?$|[.)] )/.test(answer.trim()) ? "MC" : "OE");
}
