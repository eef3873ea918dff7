import type { Columns } from "../../../datasets/columns.js";
import type { Row } from "../../../datasets/rows.js";
import { Q_TYPES } from "../../annotations/task.js";
import type { TaskType } from "../../task/task-type.js";

export const TRAININGS = ["sft", "rl"] as const;
export type TrainingStage = (typeof TRAININGS)[number];

/** One training example, before it is converted to a trainer's format. */
export interface Example {
  id: string;
  split: string;
  /** An absolute path. */
  clip: string;
  system: string;
  /** The user turn's text, which follows the video. */
  user: string;
  reply: string;
  /** What a rollout is scored against. A row of an RL file has a valid scene graph, or else a caption. */
  reference: {
    answer: string;
    type: TaskType;
    question: string;
    options: string[];
    videoId: string;
    graph: unknown;
    /** Present only where it takes the place of the graph. */
    caption?: string;
  };
}

/** A trainer's file for one kind of training. */
export interface FileLayout {
  file: string;
  /** The schema, if the file is Parquet. */
  columns?: Columns;
  row(example: Example, index: number): Row;
  /** Markdown that shows how to train on the file. */
  usage(maxTokens: number): string;
}

/** How to export for one trainer. */
export interface Target extends Partial<Record<TrainingStage, FileLayout>> {
  title: string;
  /** For a trainer that has only SFT or only RL: advice on what to use for the other. */
  missingStageAdvice?: string;
  /** Whether an RL row must have a graph, because the trainer passes its reward no reference caption. */
  needsGraphs?: boolean;
  /** Extra files by name. Each function takes the system prompt and returns the file's text. */
  extraFiles?: Record<string, (system: string) => string>;
}

/** No line feed follows `<video>`, since trainers would keep it and evaluation does not send one. */
export function promptTurns({ system, user }: Example): object[] {
  return [
    { role: "system", content: system },
    { role: "user", content: `<video>${user}` },
  ];
}

export function textPart(text: string): object {
  return { type: "text", text };
}

export function allTurns(example: Example): object[] {
  return [...promptTurns(example), { role: "assistant", content: example.reply }];
}

/** The graph is stored as JSON text, since a Parquet struct would force all its nodes to have the same fields. */
export const REFERENCE_COLUMNS: Columns = {
  answer: "string",
  q_type: "string",
  question: "string",
  options: { list: "string" },
  video_id: "string",
  graph: "string",
  reference_caption: "string",
};

/** A row with no graph gets no `video_id`, since a reward server refuses an id whose graph it does not know. */
export function referenceFields({ reference }: Example): Row {
  const { answer, type, question, options, videoId, graph, caption } = reference;
  const story = caption ? { reference_caption: caption } : { video_id: videoId, graph: JSON.stringify(graph) };
  return { answer, q_type: Q_TYPES[type], question, options, ...story };
}

/** The whole reference as one string, for a trainer that passes only one column to its reward function. */
export function packedReference(example: Example): string {
  return JSON.stringify({ ...referenceFields(example), graph: example.reference.graph ?? undefined });
}

/** A length limit that no row reaches. Our lengths are estimates, and trainers drop or cut rows over their limit. */
export const NO_CUTOFF = 1_000_000;

export const TRAINS_LANGUAGE_MODEL = "This trains every weight of the language model, and freezes the vision encoder.";

export function codeBlock(language: string, code: string): string {
  return `\`\`\`${language}\n${code}\n\`\`\``;
}

/** Renders one shell command over several lines. */
export function shellBlock(...lines: string[]): string {
  return codeBlock("sh", lines.join(" \\\n  "));
}
