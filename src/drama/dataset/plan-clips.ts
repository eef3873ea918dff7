import { existsSync, readFileSync } from "node:fs";
import { join, parse, relative } from "node:path";
import type { Planned } from "../../jobs/job.js";
import { STATE_FOLDER } from "../../jobs/state/state-folder.js";
import { faultOf } from "../../support/errors.js";
import { writeWhole } from "../../support/files.js";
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
import type { Listed } from "./list-videos.js";
import type { BuildSettings } from "./options.js";
import type { SourceVideo, Split } from "./source-videos.js";
import type { VideoList } from "./video-list.js";

export interface ClipUnit {
  clip: Clip;
  /** Its path is from the folder of clips, so that stored results still stand when a project is moved. */
  video: Video;
  split: Split;
  language: Language;
  /** Both count from the start of the clip. */
  shots: Span[];
  cues: Cue[];
  /** From across the whole video, for its cast list. */
  dialogue: Cue[];
  isFirst: boolean;
}

const DIALOGUE_CHARS = 12_000;
const LINES_IN_A_RUN = 10;
/** The ends of shared footage are known to about this. */
const EDGE_SECONDS = 1;

type Source = NonNullable<Listed["source"]>;

export type ShotFinder = (source: SourceVideo, signal: AbortSignal) => Promise<Span[]>;

/** Finding shots decodes the whole video. They are stored, so that clips and their paid replies stay as they are. */
export function storedShots(out: string): ShotFinder {
  return async ({ video, hash }, signal) => {
    const path = join(out, STATE_FOLDER, "shots-v1", `${hash}.json`);
    if (existsSync(path)) return JSON.parse(readFileSync(path, "utf8"));
    const shots = await findShots(video, signal);
    writeWhole(path, JSON.stringify(shots));
    return shots;
  };
}

/**
 * The clips of each video in turn. A video that cannot be read is one failed row. A limit counts the clips that the folder
 * has before any new ones.
 */
export async function* planClips(
  videos: VideoList,
  shotsOf: ShotFinder,
  settings: BuildSettings,
  signal: AbortSignal,
): AsyncGenerator<Planned<ClipUnit>> {
  videos.save();
  const lengths = videos.listed.map(({ source }) => source?.video.duration ?? 0);
  const total = sum(lengths);
  const progressAt = (seconds: number): number => (total > 0 ? seconds / total : 1);
  let end = 0;
  let left = (settings.limit ?? Number.POSITIVE_INFINITY) - videos.earlierClips.length;
  for (const [index, listed] of videos.listed.entries()) {
    const start = end;
    end += lengths[index];
    if (left <= 0 && !listed.earlier) continue;
    await videos.settle(index, left * settings.clipSeconds, signal);
    const { id, place, source, fault, skip } = listed;
    const whole = { id, place, progress: progressAt(end) };
    if (!source) {
      yield fault ? { ...whole, fault } : { ...whole, skip: String(skip) };
      continue;
    }
    let units: ClipUnit[];
    try {
      const cues = await cuesOf(source, settings, signal);
      units = unitsOf(source, await shotsOf(source, signal), cues, settings);
    } catch (error) {
      yield { ...whole, fault: faultOf(error) };
      continue;
    }
    left += videos.planned(index, new Set(units.map(({ clip }) => clip.id)));
    const had = new Set(listed.earlier?.clips.map((clip) => clip.id));
    for (const [number, unit] of units.entries()) {
      const { clip } = unit;
      if (left <= 0 && !had.has(clip.id)) continue;
      const row = { id: clip.id, place: { file: place.file, row: number + 1 }, progress: progressAt(start + clip.end) };
      if (source.known.elsewhere.some((span) => overlaps(span, clip))) {
        yield { ...row, skip: "footage_in_other_split" };
        continue;
      }
      if (!had.has(clip.id)) left--;
      videos.giveTurn(clip.id, index);
      yield { ...row, unit };
    }
  }
}

function overlaps(span: Span, clip: Span): boolean {
  const common = Math.min(span.end, clip.end) - Math.max(span.start, clip.start);
  return common > Math.min(EDGE_SECONDS, (clip.end - clip.start) / 2);
}

async function cuesOf({ video, place, known }: Source, settings: BuildSettings, signal: AbortSignal): Promise<Cue[]> {
  const preferred = LANGUAGES[settings.language ?? (isChinese(known.name) ? "zh" : "en")].codes;
  const cues = await readSubtitles(video, { preferred, encoding: settings.encoding, signal });
  if (settings.burnSubtitles && !cues.some(({ start }) => start < video.duration))
    settings.onNotice?.(
      `Warning: ${place.file} has no subtitles to burn. They belong beside it, as ${parse(video.path).name}.srt, with times inside its length.`,
    );
  return cues;
}

function unitsOf({ video, url, hash, known }: Source, shots: Span[], cues: Cue[], settings: BuildSettings): ClipUnit[] {
  // Only an estimate has a video with no split.
  const { name, split = "train" } = known;
  const dialogue = thinned(cues);
  const sample = dialogue.map(({ text }) => text).join(" ") || name;
  const language = settings.language ?? (isChinese(sample) ? "zh" : "en");
  const stem = [...name.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "")].slice(0, 40).join("") || "video";
  return groupShots(shots, cues, settings.clipSeconds).map((group, index) => {
    const [start, end] = [group[0].start, group[group.length - 1].end];
    const moved = <Timed extends Span>(timed: Timed): Timed => ({
      ...timed,
      start: round(timed.start - start, 3),
      end: round(timed.end - start, 3),
    });
    const middleOf = (cue: Cue): number =>
      Math.min((cue.start + cue.end) / 2, Math.max(cue.start, video.duration - 0.1));
    const own = cues.filter((cue) => middleOf(cue) >= start && middleOf(cue) < end).map(moved);
    // Another picture gets another name, so a file that is there is always the right one.
    const picture = [settings.maxHeight, settings.burnSubtitles ? own : [], ...(video.corrections ?? [])];
    const mark = hashOf([hash, start, end, ...picture]).slice(0, 6);
    return {
      clip: { id: `${stem}_${String(index + 1).padStart(3, "0")}_${mark}`, url, start, end },
      video: { ...video, path: relative(join(settings.out, CLIPS_FOLDER), video.path) },
      split,
      language,
      dialogue,
      isFirst: index === 0,
      shots: group.map(moved),
      cues: own,
    };
  });
}

/** Keeps runs of lines, since a name is tied to its bearer by the lines around it. */
function thinned(cues: Cue[]): Cue[] {
  const stride = Math.ceil(sum(cues.map(({ text }) => text.length + 10)) / DIALOGUE_CHARS);
  return cues.filter((_, index) => Math.floor(index / LINES_IN_A_RUN) % stride === 0);
}
