import { LANGUAGES, type Language } from "../../language.js";
import { labelledFrames } from "../../task/labelled-frames.js";
import { badReply, findNumberedBlocks, requireLanguage } from "../../task/tags.js";
import type { Cue, Span } from "../../video/cut.js";
import { spreadTimes } from "../../video/frames.js";
import type { Video } from "../../video/probe.js";
import type { ClipUnit } from "../plan-clips.js";
import { type AnnotateContext, type AnnotatorConfig, buildQuery, escapeTags, formatTime } from "./annotator.js";

interface SampledShot {
  /** The shot's number, from 1. */
  number: number;
  times: number[];
}

/** A shot that lasts this many sampling intervals (1 / fps) gets at least two frames, since one cannot show an action. */
const MIN_INTERVALS_FOR_TWO_FRAMES = 1;

/** Samples frames from each shot, and packs the shots into as few requests as `maxFrames` allows. */
export function planRequests(shots: readonly Span[], { fps, maxFrames }: AnnotatorConfig): SampledShot[][] {
  const requests: SampledShot[][] = [];
  let room = 0;
  for (const [index, { start, end }] of shots.entries()) {
    const least = (end - start) * fps >= MIN_INTERVALS_FOR_TWO_FRAMES ? 2 : 1;
    const times = spreadTimes(start, end, Math.min(maxFrames, Math.max(least, Math.round((end - start) * fps))));
    if (times.length > room) {
      requests.push([]);
      room = maxFrames;
    }
    requests[requests.length - 1].push({ number: index + 1, times });
    room -= times.length;
  }
  return requests;
}

/** Captions a clip shot by shot. Frames come from the cut file, which is what a trained model will see. */
export async function captionClip(
  file: Video,
  { shots, cues, language }: ClipUnit,
  cast: readonly string[],
  { annotator, ask, signal }: AnnotateContext,
): Promise<string> {
  const captionLines: string[] = [];
  for (const request of planRequests(shots, annotator)) {
    const numbers = request.map(({ number }) => number);
    const moments = request.flatMap(({ number, times }) =>
      times.map((time) => ({ time, label: `Shot ${number}, ${formatTime(time)}` })),
    );
    const frames = await labelledFrames(file, moments, signal);
    const spoken = cues.flatMap((cue) => {
      const number = shotNumberAt(cue, shots);
      return numbers.includes(number) ? [`Shot ${number}, ${formatTime(cue.start)}: ${escapeTags(cue.text)}`] : [];
    });
    const values = {
      shots: numbers.length === 1 ? `shot ${numbers[0]}` : `each of shots ${numbers[0]} to ${numbers.at(-1)}`,
      first: numbers[0],
      cast: cast.join("\n") || "(none)",
      earlier: captionLines.join("\n") || "(none)",
      subtitles: spoken.join("\n") || "(none)",
      language: LANGUAGES[language].name,
    };
    const parse = (reply: string): string[] => parseShots(reply, numbers, language, cast);
    const texts = await ask(buildQuery("caption", annotator, values, parse, { frames, parts: numbers.length }));
    captionLines.push(...texts.map((text, at) => LANGUAGES[language].shotLine(numbers[at], text)));
  }
  return captionLines.join("\n");
}

function shotNumberAt({ start, end }: Cue, shots: readonly Span[]): number {
  return shots.findIndex((shot) => (start + end) / 2 < shot.end) + 1 || shots.length;
}

export function parseShots(reply: string, numbers: number[], language: Language, cast: readonly string[]): string[] {
  const texts = findNumberedBlocks(reply, "shot", numbers).map((text) => escapeTags(text.replace(/\s+/g, " ")));
  if (texts.some((text) => /^what happens\W*$/i.test(text))) throw badReply("it repeats the form, and tells nothing.");
  requireLanguage(texts.join(" "), language, cast);
  return texts;
}
