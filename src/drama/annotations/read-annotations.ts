import { readRows } from "../../datasets/read-rows.js";
import { describeFields, fieldKey, firstField, type Place, type Row } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import { type Fault, RecapkitError } from "../../support/errors.js";
import { CLIP_FIELDS, textIn } from "./clip.js";

export const STAGES = ["SFT", "SFT+RL", "test"] as const;
export type Stage = (typeof STAGES)[number];

/** M-Drama's columns, in its order. */
export const COLUMN_NAMES: string[] =
  "qid video_id question candidates answer thinking caption task_type q_type url start_time end_time stage".split(" ");

/** A row that could be read, though its fields may be faulty. */
export interface AnnotationRow {
  /** The qid, or else the row's number. */
  id: string;
  place: Place;
  progress: number;
  row: Row;
  split: string;
  /** Undefined if the row has no stage, or an unknown one. */
  stage: Stage | undefined;
  /** Set by `readWithLeakCheck` if the row's footage is also in a held-out split. */
  leak?: Fault;
}

export type Annotation = AnnotationRow | (Pick<AnnotationRow, "id" | "place" | "progress"> & { fault: Fault });

const SPELLINGS = new Map<string, Stage>([
  ["sft", "SFT"],
  ["sftrl", "SFT+RL"],
  ["rl", "SFT+RL"],
  ["test", "test"],
]);

export function readStage(text: string): Stage | undefined {
  return SPELLINGS.get(fieldKey(text).replace(/[+,&/]/g, ""));
}

/** Streams rows of any split. Each command then reads the parts of a row that it needs. */
export async function* readAnnotations(
  sources: readonly Source[],
  options: { encoding: string; signal?: AbortSignal },
): AsyncGenerator<Annotation> {
  const ofFile = new Map(sources.map(({ name }) => [name, splitInName(name)]));
  // A lone file may be called "test" for any reason.
  const named = new Set(ofFile.values());
  const isSplitByFile = named.size > 1 && (named.has("train") || named.has("validation"));
  const expected = [...COLUMN_NAMES, ...Object.values(CLIP_FIELDS).flat()];
  let read = 0;
  for await (const found of readRows(sources, { ...options, expected })) {
    const { place, progress } = found;
    const unnamed = `row ${place.row}`;
    read++;
    if ("fault" in found) {
      yield { id: unnamed, ...found };
      continue;
    }
    const { row } = found;
    if (place.row === 1 && !firstField(row, expected))
      throw new RecapkitError(
        "bad_format",
        `${place.file} is not in M-Drama's layout: its fields are ${describeFields(row)}, and video_id is needed. Name the annotation files alone.`,
      );
    const id = textIn(row, ["qid"]) ?? unnamed;
    const stage = readStage(textIn(row, ["stage"]) ?? "");
    const byStage = stage && (stage === "test" ? "test" : "train");
    const byId = /^test_/.test(id) ? "test" : undefined;
    const byFile = ofFile.get(place.file);
    const split =
      textIn(row, ["split"])?.toLowerCase() ?? (isSplitByFile ? byFile : undefined) ?? byStage ?? byId ?? byFile;
    yield { id, place, progress, row, split: split ?? "train", stage };
  }
  if (read === 0) throw new RecapkitError("no_rows", `${sources.map(({ name }) => name).join(", ")} holds no rows.`);
}

/** The words by which the hub tells a file's split. */
const SPLIT_WORDS = {
  train: ["train", "training"],
  validation: ["validation", "valid", "val", "dev"],
  test: ["test", "testing", "eval", "evaluation"],
};

export function splitNamed(...words: string[]): string | undefined {
  return Object.entries(SPLIT_WORDS).find(([, own]) => own.some((word) => words.includes(word)))?.[0];
}

export function splitInName(path: string): string | undefined {
  const [file, folder] = path.toLowerCase().split(/[\\/]/).reverse();
  // A folder may be called "dev" or "training" for any reason.
  return splitNamed(...file.split(/[^a-z]+/)) ?? Object.keys(SPLIT_WORDS).find((split) => split === folder);
}
