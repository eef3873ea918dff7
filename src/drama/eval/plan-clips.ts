import { statSync } from "node:fs";
import type { Planned } from "../../jobs/job.js";
import { type Fault, faultOf } from "../../support/errors.js";
import type { ClipFinder } from "../export/clip-finder.js";
import type { TaskType } from "../task/task-type.js";
import type { Benchmark, Question } from "./question.js";

/** A clip and all its questions, so that it is decoded once. */
export interface ClipUnit {
  videoId: string;
  seconds: number | undefined;
  /** Absent where no video is shown. Its size and time make a stored result stale when the file changes. */
  file?: { path: string; size: number; modified: number } | { fault: Fault };
  graph?: unknown;
  questions: (Question & { samples: number })[];
}

export interface Planning {
  types: readonly TaskType[];
  samples: Record<TaskType, number>;
  findClip: ClipFinder | undefined;
  graphs: Map<string, unknown>;
}

/** Each sample is a row. A question that has no prediction is one row, which fails. */
export async function* planClips(
  { clips, unusable, repeats, rejected }: Benchmark,
  { types, samples, findClip, graphs }: Planning,
): AsyncGenerator<Planned<ClipUnit>> {
  for (const row of unusable) yield { ...row, progress: 0 };
  for (const row of repeats) yield { ...row, progress: 0, skip: "duplicate_question" };
  for (const { question, place } of rejected)
    if (types.includes(question.type)) yield { id: question.id, place, progress: 0, skip: "rejected_in_review" };
  for (const [at, { videoId, seconds, cut, ...clip }] of clips.entries()) {
    const asked = clip.questions.filter(({ question }) => types.includes(question.type));
    if (asked.length === 0) continue;
    const questions = asked.map(({ question }) => ({
      ...question,
      samples: question.predictions ? Math.max(1, question.predictions.length) : samples[question.type],
    }));
    const [{ place }] = asked;
    yield {
      id: videoId,
      place,
      progress: (at + 1) / clips.length,
      unit: {
        videoId,
        seconds,
        questions,
        file: findClip && fileOf(() => findClip(videoId, place.file, cut)),
        graph: graphs.get(videoId),
      },
      rows: questions.flatMap(({ id, samples }, index) => new Array(samples).fill({ id, place: asked[index].place })),
    };
  }
}

function fileOf(find: () => string): ClipUnit["file"] {
  try {
    const path = find();
    const { size, mtimeMs } = statSync(path);
    return { path, size, modified: mtimeMs };
  } catch (error) {
    return { fault: faultOf(error) };
  }
}
