import { statSync } from "node:fs";
import type { PlannedRow } from "../../jobs/job.js";
import { type Fault, rowFaultOrThrow } from "../../support/errors.js";
import type { ClipFinder } from "../export/clip-finder.js";
import type { TaskType } from "../task/task-type.js";
import { type Benchmark, needsJudge, type Question } from "./question.js";
import type { ScorerNames } from "./scorer-names.js";

/** An evaluation's unit of work: one video clip with all its questions, so that it is decoded once. */
export interface ClipUnit {
  videoId: string;
  seconds: number | undefined;
  /** Absent where no video is shown. With its size and time here, a changed file invalidates the stored result. */
  file?: { path: string; size: number; modified: number } | { fault: Fault };
  graph?: unknown;
  /** The scorers that it needs, if any. With their names here, another scorer's stored result is not reused. */
  scoredBy?: ScorerNames;
  questions: (Question & { samples: number })[];
}

interface PlanSettings {
  types: readonly TaskType[];
  samples: Record<TaskType, number>;
  findClip: ClipFinder | undefined;
  graphs: Map<string, unknown>;
  names: ScorerNames;
}

/** Plans one unit for each clip. In the report, each sampled response is a row, and a missing one is a failed row. */
export async function* planClips(
  { clips, unusable, repeats, rejected }: Benchmark,
  { types, samples, findClip, graphs, names }: PlanSettings,
): AsyncGenerator<PlannedRow<ClipUnit>> {
  for (const row of unusable) yield { ...row, progress: 0 };
  for (const row of repeats) yield { ...row, progress: 0, skip: "duplicate_question" };
  for (const { question, place } of rejected)
    if (types.includes(question.type)) yield { id: question.id, place, progress: 0, skip: "rejected_in_review" };
  for (const [at, { videoId, seconds, cut, ...clip }] of clips.entries()) {
    const selected = clip.questions.filter(({ question }) => types.includes(question.type));
    if (selected.length === 0) continue;
    const questions = selected.map(({ question }) => ({
      ...question,
      samples: question.predictions ? Math.max(1, question.predictions.length) : samples[question.type],
    }));
    const [{ place }] = selected;
    const file = findClip && statClip(() => findClip(videoId, place.file, cut));
    const graph = graphs.get(videoId);
    const caption = graph === undefined ? undefined : names.caption;
    const judge = questions.some(needsJudge) ? names.judge : undefined;
    const unit = {
      videoId,
      seconds,
      questions,
      file,
      graph,
      ...((caption ?? judge) && { scoredBy: { caption, judge } }),
    };
    const rows = questions.flatMap(({ id, samples }, index) =>
      new Array(samples).fill({ id, place: selected[index].place }),
    );
    yield { id: videoId, place, progress: (at + 1) / clips.length, unit, rows };
  }
}

function statClip(find: () => string): ClipUnit["file"] {
  try {
    const path = find();
    const { size, mtimeMs } = statSync(path);
    return { path, size, modified: mtimeMs };
  } catch (error) {
    return { fault: rowFaultOrThrow(error) };
  }
}
