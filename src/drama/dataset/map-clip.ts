import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Ask } from "../../jobs/calls/question.js";
import type { MapContext } from "../../jobs/job.js";
import { moveIntoPlace } from "../../support/files.js";
import { clipFileName } from "../annotations/clip.js";
import { cutVerified } from "../clips/clip-file.js";
import { type MadeGraph, mapCaption } from "../graph/job/map-caption.js";
import { probeVideo } from "../video/probe.js";
import type { ClipUnit } from "./plan-clips.js";
import { captionClip } from "./story/caption.js";
import { castOf } from "./story/cast.js";
import { type Drafted, draftQuestions } from "./story/questions.js";
import { type Drop, screenQuestions } from "./story/screen.js";
import type { Storyteller } from "./story/storyteller.js";

export const CLIP_MODULE: string = import.meta.url;

export interface ClipConfig {
  clipsFolder: string;
  maxHeight: number;
  burnSubtitles: boolean;
  teller: Storyteller | undefined;
}

export interface Story {
  /** Null where the model gave none. */
  cast: string[] | null;
  caption: string;
  graph: MadeGraph;
  highlights: string;
  summary: string;
  questions: (Drafted & { drop?: Drop })[];
}

export interface BuiltClip {
  /** Null with no model. */
  story: Story | null;
}

export function clipPath({ clip }: ClipUnit, { clipsFolder }: ClipConfig): string {
  return join(clipsFolder, clipFileName(clip.id));
}

export function videoPath({ video }: ClipUnit, { clipsFolder }: ClipConfig): string {
  return resolve(clipsFolder, video.path);
}

/** Cuts a clip and, with a model, tells and questions it. */
export async function mapClip(
  planned: ClipUnit,
  config: ClipConfig,
  ask: Ask | undefined,
  context: MapContext,
): Promise<BuiltClip> {
  const unit = { ...planned, video: { ...planned.video, path: videoPath(planned, config) } };
  const { teller, maxHeight } = config;
  const { signal } = context;
  const path = clipPath(unit, config);
  const encoding = { maxHeight, cues: config.burnSubtitles ? unit.cues : [], ...context };
  if (!existsSync(path)) moveIntoPlace((await cutVerified(unit.video, unit.clip, encoding)).path, path);
  if (!teller || !ask) return { story: null };

  const cast = await castOf(unit, teller, ask, signal);
  const caption = await captionClip(await probeVideo(path, signal), unit, cast ?? [], { teller, ask, signal });
  // Before the questions, since a clip in which nothing happens fails here.
  const graph = await mapCaption(caption, teller.extractor, ask);
  const { questions, ...draft } = await draftQuestions(caption, unit, cast ?? [], teller, ask);
  const drops = await screenQuestions(caption, questions, teller, ask);
  return {
    story: { cast, caption, graph, ...draft, questions: questions.map((one, at) => ({ ...one, drop: drops[at] })) },
  };
}
