import { fieldKey } from "../../datasets/rows.js";

export type TaskType = "MC" | "OE" | "SUMMARY";

const SPELLINGS = new Map<string, TaskType>([
  ...["mc", "mcq", "multiplechoice", "choice"].map((word): [string, TaskType] => [word, "MC"]),
  ...["oe", "openended", "open", "freeform"].map((word): [string, TaskType] => [word, "OE"]),
  ...["summary", "summarization", "summarisation", "caption", "synopsis"].map((word): [string, TaskType] => [
    word,
    "SUMMARY",
  ]),
]);

export function namedTaskType(label: unknown): TaskType | undefined {
  return SPELLINGS.get(fieldKey(String(label)));
}

/** M-Drama's own `task_type` is mostly a content category, which says nothing of this. Then the answer's shape decides. */
export function taskTypeOf(labels: readonly unknown[], answer: string): TaskType {
  const named = labels.map(namedTaskType).find(Boolean);
  return named ?? (/^\(?[A-J](?:[.)]?$|[.)] )/.test(answer.trim()) ? "MC" : "OE");
}
