import { readRows } from "../../datasets/read-rows.js";
import { describeFields, fieldKey, firstField, type Place, type Row } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import { type Fault, RecapkitError } from "../../support/errors.js";
import { CLIP_FIELDS, readText } from "./clip.js";

/** The values of the `stage` column of M-Drama, a video QA dataset. It says what a row is used for. */
export const STAGES = ["SFT", "SFT+RL", "test"] as const;
export type Stage = (typeof STAGES)[number];

/** M-Drama's columns, in its order. */
export const COLUMN_NAMES: string[] =
  "qid video_id question candidates answer thinking caption task_type q_type url start_time end_time stage".split(" ");

/** A row that could be read, though its fields may be faulty. */
export interface AnnotationRow {
  /** The question's id (`qid`), or else the row's number. */
  id: string;
  place: Place;
  progress: number;
  row: Row;
  split: string;
  /** Undefined if the row has no stage, or an unknown one. */
  stage: Stage | undefined;
  /** Set by `readWithLeakCheck` if some of the row's video is also in a held-out split. */
  leak?: Fault;
}

export type Annotation = AnnotationRow | (Pick<AnnotationRow, "id" | "place" | "progress"> & { fault: Fault });

const STAGE_BY_SPELLING = new Map<string, Stage>([
  ["sft", "SFT"],
  ["sftrl", "SFT+RL"],
  ["rl", "SFT+RL"],
  ["test", "test"],
]);

export function readStage(text: string): Stage | undefined {
  return STAGE_BY_SPELLING.get(fieldKey(text).replace(/[+,&/]/g, ""));
}

/** Streams the rows of every split, with each row's split and stage. Each command parses the other fields itself. */
export async function* readAnnotations(
  sources: readonly Source[],
  options: { encoding: string; signal?: AbortSignal },
): AsyncGenerator<Annotation> {
  const splitByFile = new Map(sources.map(({ name }) => [name, splitFromPath(name)]));
  // File names decide the split only if they name several splits, since one file may be called "test" by chance.
  const fileSplits = new Set(splitByFile.values());
  const isSplitByFile = fileSplits.size > 1 && (fileSplits.has("train") || fileSplits.has("validation"));
  const expected = [...COLUMN_NAMES, ...Object.values(CLIP_FIELDS).flat()];
  let rowCount = 0;
  for await (const record of readRows(sources, { ...options, expected })) {
    const { place, progress } = record;
    const unnamed = `row ${place.row}`;
    rowCount++;
    if ("fault" in record) {
      yield { id: unnamed, ...record };
      continue;
    }
    const { row } = record;
    if (place.row === 1 && !firstField(row, expected))
      throw new RecapkitError(
        "bad_format",
        `${place.file} is not in M-Drama's layout: its fields are ${describeFields(row)}, and video_id is needed. Name the annotation files alone.`,
      );
    const id = readText(row, ["qid"]) ?? unnamed;
    const stage = readStage(readText(row, ["stage"]) ?? "");
    const byStage = stage && (stage === "test" ? "test" : "train");
    const byId = /^test_/.test(id) ? "test" : undefined;
    const byFile = splitByFile.get(place.file);
    const split =
      readText(row, ["split"])?.toLowerCase() ?? (isSplitByFile ? byFile : undefined) ?? byStage ?? byId ?? byFile;
    yield { id, place, progress, row, split: split ?? "train", stage };
  }
  if (rowCount === 0)
    throw new RecapkitError("no_rows", `${sources.map(({ name }) => name).join(", ")} holds no rows.`);
}

/** The words in a file's name from which the Hugging Face hub infers its split. */
const SPLIT_WORDS = {
  train: ["train", "training"],
  validation: ["validation", "valid", "val", "dev"],
  test: ["test", "testing", "eval", "evaluation"],
};

export function splitFromWords(...words: string[]): string | undefined {
  return Object.entries(SPLIT_WORDS).find(([, aliases]) => aliases.some((word) => words.includes(word)))?.[0];
}

export function splitFromPath(path: string): string | undefined {
  const [file, folder] = path.toLowerCase().split(/[\\/]/).reverse();
  // A folder counts only with a split's exact name, since it may be called "dev" or "training" for other reasons.
  return splitFromWords(...file.split(/[^a-z]+/)) ?? Object.keys(SPLIT_WORDS).find((split) => split === folder);
}
