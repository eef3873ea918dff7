import { LRUCache } from "lru-cache";
import { type Ask, DECLINED } from "../../../jobs/calls/question.js";
import { faultOf, RowError } from "../../../support/errors.js";
import { LANGUAGES } from "../../language.js";
import { shownFrames } from "../../task/shown-frames.js";
import { badReply, requiredBlock } from "../../task/tags.js";
import { spreadTimes } from "../../video/frames.js";
import type { Video } from "../../video/probe.js";
import type { ClipUnit } from "../plan-clips.js";
import { questionFor, type Storyteller, timeLabel, withoutTags } from "./storyteller.js";

const SECONDS_A_FRAME = 3;
const MOST_CHARACTERS = 20;

const castsOfRun = new WeakMap<Storyteller, LRUCache<string, Promise<string[] | null>>>();

export function castFrameCount({ duration }: Video, { maxFrames }: Storyteller): number {
  return Math.min(maxFrames, Math.ceil(duration / SECONDS_A_FRAME));
}

/**
 * A video's characters, as `name: looks`. All its clips share one list, which keeps their names the same. Null if the
 * model will not give one, as some do not describe people; each clip is then still told, with labels of its own.
 */
export function castOf(unit: ClipUnit, teller: Storyteller, ask: Ask, signal: AbortSignal): Promise<string[] | null> {
  // The reply is stored in any case. This spares each clip the decoding of the frames.
  const casts = castsOfRun.get(teller) ?? new LRUCache({ max: 256 });
  castsOfRun.set(teller, casts);
  const { path } = unit.video;
  const cast =
    casts.get(path) ??
    askForCast(unit, teller, ask, signal).catch((error) => {
      // Such as a call that waits for a batch, which the next round must ask again.
      if (!(error instanceof RowError)) casts.delete(path);
      throw error;
    });
  casts.set(path, cast);
  return cast;
}

async function askForCast(
  { video, dialogue, language }: ClipUnit,
  teller: Storyteller,
  ask: Ask,
  signal: AbortSignal,
): Promise<string[] | null> {
  const times = spreadTimes(0, video.duration, castFrameCount(video, teller));
  const moments = times.map((time) => ({ time, label: timeLabel(time) }));
  const frames = await shownFrames(video, moments, signal);
  const subtitles =
    dialogue.map(({ start, text }) => `${timeLabel(start)} ${withoutTags(text)}`).join("\n") || "(none)";
  const values = { subtitles, language: LANGUAGES[language].name };
  const question = questionFor("cast", teller, values, parseCast, { frames });
  return ask({ ...question, isOptional: true }).catch((error) => {
    if (DECLINED.includes(faultOf(error).cause)) return null;
    throw error;
  });
}

export function parseCast(reply: string): string[] {
  const text = requiredBlock(reply, "cast");
  if (/^\W*none\W*$/i.test(text)) return [];
  const lines = text.split("\n").map((line) => line.replace(/^\s*(?:[-*•]|\d+[.)])\s+|\*\*/g, "").trim());
  const cast = lines.filter((line) => /^[^:：]{1,80}[:：]\s*\S/.test(line) && !/^name: how to/i.test(line));
  if (cast.length === 0) throw badReply('no line of <cast> has the form "name: how to recognise them".');
  return [...new Set(cast)].slice(0, MOST_CHARACTERS).map(withoutTags);
}
