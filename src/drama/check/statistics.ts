import { count, round, sum, type Tally } from "../../support/numbers.js";
import type { Clip } from "../annotations/clip.js";
import { Q_TYPES, type Task } from "../annotations/task.js";
import { isChinese } from "../language.js";

export interface SplitStatistics {
  rows: number;
  by_q_type: Tally;
  by_stage: Tally;
  /** How often each letter is the correct answer of a multiple-choice row. */
  by_answer: Tally;
  clips: number;
  chinese_clips: number;
  /** Null where no graphs were read. */
  graphs: number | null;
  /** The number of source videos that the clips were cut from. */
  uploads: number;
  hours: number;
}

/** The parts of a row that are counted. A part that could not be parsed is undefined. */
export interface CountedRow {
  split: string;
  stage: string | undefined;
  videoId: string | undefined;
  clip: Clip | undefined;
  task: Pick<Task, "type" | "answer" | "caption"> | undefined;
}

interface Split extends Pick<SplitStatistics, "rows" | "by_q_type" | "by_stage" | "by_answer"> {
  clips: Map<string, { clip: Clip | undefined; isChinese: boolean }>;
}

/** Accumulates, for each split, the statistics that M-Drama's dataset card gives. */
export class DramaStatistics {
  private readonly splits = new Map<string, Split>();

  /** With `isRow` false, only the clip is counted. */
  add({ split: name, stage, videoId, clip, task }: CountedRow, isRow = true): void {
    const split = this.splits.get(name) ?? { rows: 0, by_q_type: {}, by_stage: {}, by_answer: {}, clips: new Map() };
    this.splits.set(name, split);
    if (isRow) split.rows++;
    if (stage) count(split.by_stage, stage);
    if (task) count(split.by_q_type, Q_TYPES[task.type]);
    if (task?.type === "MC") count(split.by_answer, task.answer);
    if (videoId !== undefined && !split.clips.get(videoId)?.clip)
      split.clips.set(videoId, { clip, isChinese: isChinese(task?.caption ?? "") });
  }

  result(hasGraph: ((videoId: string) => boolean) | undefined): Record<string, SplitStatistics> {
    const entries = [...this.splits].map(([name, { clips, ...counts }]): [string, SplitStatistics] => {
      const cuts = [...clips.values()].flatMap(({ clip }) => clip ?? []);
      const statistics = {
        ...counts,
        by_answer: Object.fromEntries(Object.entries(counts.by_answer).sort()),
        clips: clips.size,
        chinese_clips: [...clips.values()].filter((clip) => clip.isChinese).length,
        graphs: hasGraph ? [...clips.keys()].filter(hasGraph).length : null,
        uploads: new Set(cuts.map(({ url }) => url)).size,
        hours: round(sum(cuts.map(({ start, end }) => end - start)) / 3600, 4),
      };
      return [name, statistics];
    });
    return Object.fromEntries(entries.sort(([a], [b]) => Number(b === "train") - Number(a === "train")));
  }
}
