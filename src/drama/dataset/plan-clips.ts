import { existsSync, readFileSync } from "node:fs";
import { join, parse, relative } from "node:path";
import type { PlannedRow } from "../../jobs/job.js";
import { STATE_FOLDER } from "../../jobs/state/state-folder.js";
import { rowFaultOrThrow } from "../../support/errors.js";
import { writeAtomically } from "../../support/files.js";
import { hashOf } from "../../support/hash.js";
import { round, sum } from "../../support/numbers.js";
import type { Clip } from "../annotations/clip.js";
import { CLIPS_FOLDER } from "../annotations/find-dataset.js";
import { isChinese, LANGUAGES, type Language } from "../language.js";
import type { Cue, Span } from "../video/cut.js";
import type { Video } from "../video/probe.js";
import { findShots } from "../video/shots/find-shots.js";
import { readSubtitles } from "../video/subtitles.js";
import { groupShots } from "./group-shots.js";
import type { VideoEntry } from "./list-videos.js";
import type { BuildSettings } from "./options.js";
import type { SourceVideo, Split } from "./source-videos.js";
import type { VideoList } from "./video-list.js";

/** The unit of work: one clip to cut and annotate. Results are stored under its hash. */
export interface ClipUnit {
  clip: Clip;
  /** The source video. Its path is relative to the clips folder, so that moving a project keeps the hash. */
  video: Video;
  split: Split;
  language: Language;
  /** The times of shots and subtitle cues count from the start of the clip. */
  shots: Span[];
  cues: Cue[];
  /** A sample of the whole video's subtitles, from which its cast list is made. */
  dialogue: Cue[];
  /** Whether this is its video's first clip. */
  isFirst: boolean;
}

const DIALOGUE_SAMPLE_CHARS = 12_000;
const CONSECUTIVE_LINES = 10;
/** A scene that is also in the other split (`known.elsewhere`) is located only to about this many seconds. */
const EDGE_SECONDS = 1;

type Source = NonNullable<VideoEntry["source"]>;

export type ShotFinder = (source: SourceVideo, signal: AbortSignal) => Promise<Span[]>;

/** Caches each video's shots. Detection is slow, and a different result would invalidate the cached model replies. */
export function cachedShotFinder(out: string): ShotFinder {
  return async ({ video, hash }, signal) => {
    const path = join(out, STATE_FOLDER, "shots-v1", `${hash}.json`);
    if (existsSync(path)) return JSON.parse(readFileSync(path, "utf8"));
    const shots = await findShots(video, signal);
    writeAtomically(path, JSON.stringify(shots));
    return shots;
  };
}

/**
 * Yields the clips of each video in order. A video that cannot be read becomes one failed row. Clips from earlier runs
 * count towards `limit` before any new ones.
 */
export async function* planClips(
  videos: VideoList,
  findVideoShots: ShotFinder,
  settings: BuildSettings,
  signal: AbortSignal,
): AsyncGenerator<PlannedRow<ClipUnit>> {
  videos.save();
  const lengths = videos.listed.map(({ source }) => source?.video.duration ?? 0);
  const total = sum(lengths);
  const progressAt = (seconds: number): number => (total > 0 ? seconds / total : 1);
  let end = 0;
  let clipsLeft = (settings.limit ?? Number.POSITIVE_INFINITY) - videos.earlierClips.length;
  for (const [index, listed] of videos.listed.entries()) {
    const start = end;
    end += lengths[index];
    if (clipsLeft <= 0 && !listed.earlier) continue;
    await videos.assignSplit(index, clipsLeft * settings.clipSeconds, signal);
    const { id, place, source, fault, skip } = listed;
    const videoRow = { id, place, progress: progressAt(end) };
    if (!source) {
      yield fault ? { ...videoRow, fault } : { ...videoRow, skip: String(skip) };
      continue;
    }
    let units: ClipUnit[];
    try {
      const cues = await loadSubtitles(source, settings, signal);
      units = toClipUnits(source, await findVideoShots(source, signal), cues, settings);
    } catch (error) {
      yield { ...videoRow, fault: rowFaultOrThrow(error) };
      continue;
    }
    clipsLeft += videos.dropUnplanned(index, new Set(units.map(({ clip }) => clip.id)));
    const earlierIds = new Set(listed.earlier?.clips.map((clip) => clip.id));
    for (const [number, unit] of units.entries()) {
      const { clip } = unit;
      if (clipsLeft <= 0 && !earlierIds.has(clip.id)) continue;
      const row = { id: clip.id, place: { file: place.file, row: number + 1 }, progress: progressAt(start + clip.end) };
      if (source.known.elsewhere.some((span) => overlaps(span, clip))) {
        yield { ...row, skip: "footage_in_other_split" };
        continue;
      }
      if (!earlierIds.has(clip.id)) clipsLeft--;
      videos.recordPosition(clip.id, index);
      yield { ...row, unit };
    }
  }
}

function overlaps(span: Span, clip: Span): boolean {
  const common = Math.min(span.end, clip.end) - Math.max(span.start, clip.start);
  return common > Math.min(EDGE_SECONDS, (clip.end - clip.start) / 2);
}

async function loadSubtitles(source: Source, settings: BuildSettings, signal: AbortSignal): Promise<Cue[]> {
  const { video, place, known } = source;
  const preferred = LANGUAGES[settings.language ?? (isChinese(known.name) ? "zh" : "en")].codes;
  const cues = await readSubtitles(video, { preferred, encoding: settings.encoding, signal });
  if (settings.burnSubtitles && !cues.some(({ start }) => start < video.duration))
    settings.onNotice?.(
      `Warning: ${place.file} has no subtitles to burn. They belong beside it, as ${parse(video.path).name}.srt, with times inside its length.`,
    );
  return cues;
}

function toClipUnits(source: Source, shots: Span[], cues: Cue[], settings: BuildSettings): ClipUnit[] {
  const { video, url, hash, known } = source;
  // Only an estimate has a video with no split.
  const { name, split = "train" } = known;
  const dialogue = sampleDialogue(cues);
  const sample = dialogue.map(({ text }) => text).join(" ") || name;
  const language = settings.language ?? (isChinese(sample) ? "zh" : "en");
  const stem = [...name.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "")].slice(0, 40).join("") || "video";
  return groupShots(shots, cues, settings.clipSeconds).map((group, index) => {
    const [start, end] = [group[0].start, group[group.length - 1].end];
    const toClipTime = <Timed extends Span>(timed: Timed): Timed => ({
      ...timed,
      start: round(timed.start - start, 3),
      end: round(timed.end - start, 3),
    });
    const middleOf = (cue: Cue): number =>
      Math.min((cue.start + cue.end) / 2, Math.max(cue.start, video.duration - 0.1));
    const clipCues = cues.filter((cue) => middleOf(cue) >= start && middleOf(cue) < end).map(toClipTime);
    // The id includes a hash of all that affects the pixels, so an existing file with that name is always current.
    const picture = [settings.maxHeight, settings.burnSubtitles ? clipCues : [], ...(video.corrections ?? [])];
    const footageHash = hashOf([hash, start, end, ...picture]).slice(0, 6);
    return {
      clip: { id: `${stem}_${String(index + 1).padStart(3, "0")}_${footageHash}`, url, start, end },
      video: { ...video, path: relative(join(settings.out, CLIPS_FOLDER), video.path) },
      split,
      language,
      dialogue,
      isFirst: index === 0,
      shots: group.map(toClipTime),
      cues: clipCues,
    };
  });
}

/** Samples runs of consecutive lines, since it takes the surrounding lines to tell whom a name refers to. */
function sampleDialogue(cues: Cue[]): Cue[] {
  const stride = Math.ceil(sum(cues.map(({ text }) => text.length + 10)) / DIALOGUE_SAMPLE_CHARS);
  return cues.filter((_, index) => Math.floor(index / CONSECUTIVE_LINES) % stride === 0);
}
