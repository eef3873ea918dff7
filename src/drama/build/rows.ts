import type { Columns } from "../../datasets/columns.js";
import type { Row } from "../../datasets/rows.js";
import { hashOf } from "../../support/hash.js";
import { clipFileName } from "../annotations/clip.js";
import { CLIPS_FOLDER } from "../annotations/find-dataset.js";
import { COLUMN_NAMES, type Stage } from "../annotations/read-annotations.js";
import { clock } from "../annotations/times.js";
import { LANGUAGES } from "../language.js";
import type { Story } from "./map-clip.js";
import type { ClipUnit } from "./plan-clips.js";
import type { Split } from "./source-videos.js";
import { arranged } from "./story/screen.js";

export const DEFAULT_COLUMNS: Columns = Object.fromEntries(
  COLUMN_NAMES.map((name) => [name, name === "candidates" ? { list: "string" } : "string"]),
);

export const FULL_COLUMNS: Columns = {
  ...DEFAULT_COLUMNS,
  file_name: "string",
  language: "string",
  shot_starts: { list: "float64" },
  cast: { list: "string" },
};

const PLACES = [0, 1, 2, 3];

/** A line of `clips.jsonl`. */
export function clipRow({ clip, split, shots }: ClipUnit): Row {
  const [start_time, end_time] = [clip.start, clip.end].map(clock);
  return {
    video_id: clip.id,
    split,
    url: clip.url,
    start_time,
    end_time,
    file_name: `${CLIPS_FOLDER}/${clipFileName(clip.id)}`,
    shots,
  };
}

/** Turns stories into rows, in order. It deals out right letters and RL stages, so that both are even at any size. */
export class RowMaker {
  private readonly places: Record<Split, number[]> = { train: [], test: [] };
  private readonly trainRows = new Map<string, number>();

  constructor(private readonly rlShare: number) {}

  /** With the columns of `full/`. As in M-Drama, a test clip has questions only, and its summary is in its caption. */
  rowsOf(unit: ClipUnit, { cast, caption, highlights, summary, questions }: Story): Row[] {
    const { clip, split, language, shots } = unit;
    const isTest = split === "test";
    const summaryRow = {
      qid: `${clip.id}_summary`,
      question: LANGUAGES[language].summaryRequest,
      ...{ candidates: null, answer: summary, thinking: highlights, task_type: "caption", q_type: "summary" },
    };
    const questionRows = questions
      .filter(({ drop }) => !drop)
      .map((drafted) => {
        const choices = drafted.wrong.length > 0 ? arranged(drafted, this.nextPlace(split, clip.id)) : undefined;
        return {
          qid: `${clip.id}_q${drafted.number}`,
          question: drafted.question,
          candidates: choices?.options ?? null,
          answer: choices?.letter ?? drafted.right,
          thinking: isTest ? null : drafted.reasoning,
          task_type: drafted.category,
          q_type: choices ? "MC" : "OE",
        };
      });
    const blocks = Object.entries({ caption, highlights, summary }).map(
      ([name, text]) => `<${name}>\n${text}\n</${name}>`,
    );
    const shared = {
      ...clipRow(unit),
      caption: isTest ? blocks.join("\n") : caption,
      language,
      cast,
      shot_starts: shots.map(({ start }) => start),
    };
    return [...(isTest ? [] : [summaryRow]), ...questionRows].map((own) =>
      withColumns({ ...shared, ...own, stage: isTest ? "test" : this.nextStage(own.q_type) }, FULL_COLUMNS),
    );
  }

  /** Every four questions use the four places, in an order that cannot be learnt. */
  private nextPlace(split: Split, seed: string): number {
    const left = this.places[split];
    if (left.length === 0) left.push(...[...PLACES].sort((a, b) => hashOf([seed, a]).localeCompare(hashOf([seed, b]))));
    return left.splice(0, 1)[0];
  }

  private nextStage(type: string): Stage {
    const before = this.trainRows.get(type) ?? 0;
    this.trainRows.set(type, before + 1);
    return Math.ceil((before + 1) * this.rlShare) > Math.ceil(before * this.rlShare) ? "SFT+RL" : "SFT";
  }
}

export function withColumns(row: Row, columns: Columns): Row {
  return Object.fromEntries(Object.keys(columns).map((name) => [name, row[name]]));
}
