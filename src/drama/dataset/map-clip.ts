import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { AskModel } from "../../jobs/calls/model-query.js";
import type { MapContext } from "../../jobs/job.js";
import { moveIntoPlace } from "../../support/files.js";
import { clipFileName } from "../annotations/clip.js";
import { cutVerified } from "../clips/clip-file.js";
import { type ExtractedGraph, mapCaption } from "../graph/job/map-caption.js";
import { probeVideo } from "../video/probe.js";
import type { AnnotatorConfig } from "./annotate/annotator.js";
import { captionClip } from "./annotate/caption.js";
import { getCast } from "./annotate/cast.js";
import { type Draft, type DraftQuestion, draftQuestions } from "./annotate/draft-questions.js";
import { type DropReason, findDropReasons } from "./annotate/filter-questions.js";
import type { ClipUnit } from "./plan-clips.js";

export const CLIP_MAP = { module: import.meta.url, run: mapClip };

export interface ClipConfig {
  clipsFolder: string;
  maxHeight: number;
  burnSubtitles: boolean;
  annotator: AnnotatorConfig | undefined;
}

/** Everything that the models wrote about one clip. */
export interface ClipAnnotation extends Draft {
  /** The video's characters. Null if the model declined to list them. */
  cast: string[] | null;
  caption: string;
  graph: ExtractedGraph;
  questions: (DraftQuestion & { drop?: DropReason })[];
}

export interface BuiltClip {
  /** The clip's annotation. Null if the dataset is built with no model. */
  story: ClipAnnotation | null;
}

export function clipPath({ clip }: ClipUnit, { clipsFolder }: ClipConfig): string {
  return join(clipsFolder, clipFileName(clip.id));
}

export function videoPath({ video }: ClipUnit, { clipsFolder }: ClipConfig): string {
  return resolve(clipsFolder, video.path);
}

/** Cuts a clip and, with a model, writes its caption, scene graph, summary and questions. */
export async function mapClip(
  planned: ClipUnit,
  config: ClipConfig,
  ask: AskModel | undefined,
  context: MapContext,
): Promise<BuiltClip> {
  const unit = { ...planned, video: { ...planned.video, path: videoPath(planned, config) } };
  const { annotator, maxHeight } = config;
  const { signal } = context;
  const path = clipPath(unit, config);
  const encoding = { maxHeight, cues: config.burnSubtitles ? unit.cues : [], ...context };
  if (!existsSync(path)) moveIntoPlace((await cutVerified(unit.video, unit.clip, encoding)).path, path);
  if (!annotator || !ask) return { story: null };

  const annotating = { annotator, ask, signal };
  const cast = await getCast(unit, annotating);
  const caption = await captionClip(await probeVideo(path, signal), unit, cast ?? [], annotating);
  // The graph comes first: it fails for a clip in which nothing happens, before any question is paid for.
  const graph = await mapCaption(caption, annotator.extractor, ask);
  const draft = await draftQuestions(caption, unit, cast ?? [], annotating);
  const drops = await findDropReasons(caption, draft.questions, annotating);
  const questions = draft.questions.map((question, at) => ({ ...question, drop: drops[at] }));
  return { story: { cast, caption, graph, ...draft, questions } };
}
