import { LRUCache } from "lru-cache";
import { DECLINED_CAUSES } from "../../../jobs/calls/model-query.js";
import { RowError, rowFaultOrThrow } from "../../../support/errors.js";
import { LANGUAGES } from "../../language.js";
import { labelledFrames } from "../../task/labelled-frames.js";
import { badReply, requiredBlock } from "../../task/tags.js";
import { spreadTimes } from "../../video/frames.js";
import type { Video } from "../../video/probe.js";
import type { ClipUnit } from "../plan-clips.js";
import { type AnnotateContext, type AnnotatorConfig, buildQuery, escapeTags, formatTime } from "./annotator.js";

const SECONDS_PER_FRAME = 3;
const MAX_CAST_SIZE = 20;

const castCaches = new WeakMap<AnnotatorConfig, LRUCache<string, Promise<string[] | null>>>();

export function castFrameCount({ duration }: Video, { maxFrames }: AnnotatorConfig): number {
  return Math.min(maxFrames, Math.ceil(duration / SECONDS_PER_FRAME));
}

/**
 * Lists a video's characters as `name: appearance`. All its clips share the list, which keeps names consistent. Returns
 * null if the model declines, as some do not describe people. Each clip's caption then names them in its own way.
 */
export function getCast(unit: ClipUnit, context: AnnotateContext): Promise<string[] | null> {
  // The reply is cached anyway. This cache saves decoding the same frames for every clip.
  const casts = castCaches.get(context.annotator) ?? new LRUCache({ max: 256 });
  castCaches.set(context.annotator, casts);
  const { path } = unit.video;
  const cast =
    casts.get(path) ??
    requestCast(unit, context).catch((error) => {
      // Only a `RowError` stays cached. Other errors are temporary, as when the call awaits a batch API's reply.
      if (!(error instanceof RowError)) casts.delete(path);
      throw error;
    });
  casts.set(path, cast);
  return cast;
}

async function requestCast(unit: ClipUnit, { annotator, ask, signal }: AnnotateContext): Promise<string[] | null> {
  const { video, dialogue, language } = unit;
  const times = spreadTimes(0, video.duration, castFrameCount(video, annotator));
  const moments = times.map((time) => ({ time, label: formatTime(time) }));
  const frames = await labelledFrames(video, moments, signal);
  const subtitles =
    dialogue.map(({ start, text }) => `${formatTime(start)} ${escapeTags(text)}`).join("\n") || "(none)";
  const values = { subtitles, language: LANGUAGES[language].name };
  const query = buildQuery("cast", annotator, values, parseCast, { frames });
  return ask({ ...query, isOptional: true }).catch((error) => {
    if (DECLINED_CAUSES.includes(rowFaultOrThrow(error).cause)) return null;
    throw error;
  });
}

export function parseCast(reply: string): string[] {
  const text = requiredBlock(reply, "cast");
  if (/^\W*none\W*$/i.test(text)) return [];
  const lines = text.split("\n").map((line) => line.replace(/^\s*(?:[-*•]|\d+[.)])\s+|\*\*/g, "").trim());
  const cast = lines.filter((line) => /^[^:：]{1,80}[:：]\s*\S/.test(line) && !/^name: how to/i.test(line));
  if (cast.length === 0) throw badReply('no line of <cast> has the form "name: how to recognise them".');
  return [...new Set(cast)].slice(0, MAX_CAST_SIZE).map(escapeTags);
}
