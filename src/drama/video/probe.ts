import { RowError } from "../../support/errors.js";
import { inputArgs, outputOf } from "./ffmpeg.js";
import { type Picture, pictureOf, requireKnownColours } from "./picture.js";
import { describeFile, readDescription, streamOf } from "./streams.js";

export const VIDEO_LIMITS = { seconds: 24 * 3600, pixels: 8192 * 8192 } as const;

/**
 * Plain data. All times count from the start of the file, as a player shows them. A build stores its results under a
 * hash of this, so a field that every video had would make it pay for them again.
 */
export interface Video {
  path: string;
  /** The index of the picture stream. */
  stream: number;
  /** As shown: after rotation, and with square pixels. */
  width: number;
  height: number;
  /** The usual frame rate, as a fraction such as `30000/1001`. */
  rate: string;
  /** When the picture ends, by the file's own account. */
  duration: number;
  /** The timestamp at which the file starts. */
  origin: number;
  hasSound: boolean;
  /** The streams that hold subtitles as text. */
  subtitles: { stream: number; language: string | undefined; isForced: boolean }[];
  /** Only for a video that is HDR, wide in gamut or interlaced: what is done about it. */
  corrections?: string[];
}

const TEXT_SUBTITLES = ["subrip", "srt", "ass", "ssa", "webvtt", "mov_text", "text"];
/** Of a pixel's width to its height. */
const MOST_STRETCH = 16;

export function quotient(fraction: string): number {
  const [above, below] = fraction.split(/[/:]/).map(Number);
  return above / below;
}

/** Throws a `RowError` for a file that is no video, or is past the limits. */
export async function probeVideo(path: string, signal?: AbortSignal): Promise<Video> {
  return videoOf(path, await describeFile(path, signal), (stream) => lastFrameTime(path, stream, signal));
}

export async function probePicture({ path, stream }: Video, signal?: AbortSignal): Promise<Picture> {
  return pictureOf(await streamOf(path, stream, signal));
}

/** Reads what ffprobe printed. */
export async function videoOf(
  path: string,
  json: string,
  lastFrameOf: (stream: number) => Promise<number>,
): Promise<Video> {
  const { streams, format } = readDescription(json);
  const picture = streams.find((one) => one.codec_type === "video" && !one.disposition?.attached_pic && one.width > 0);
  if (!picture || picture.height < 1) throw new RowError("bad_video", "It holds no moving picture.");
  if (picture.width * picture.height > VIDEO_LIMITS.pixels)
    throw new RowError("too_large", `Its frames are ${picture.width}×${picture.height}, and the limit is 8192×8192.`);
  requireKnownColours(picture);

  const { isTurned, colours, fields } = pictureOf(picture);
  const stretch = quotient(picture.sample_aspect_ratio);
  const isBelievable = stretch >= 1 / MOST_STRETCH && stretch <= MOST_STRETCH;
  const stored = [Math.round(picture.width * (isBelievable ? stretch : 1)) || 1, picture.height];
  const [width, height] = isTurned ? stored.reverse() : stored;
  // With a variable rate, the first of these can be 1000 or more.
  const rate =
    [picture.r_frame_rate, picture.avg_frame_rate].find((one) => quotient(one) > 0 && quotient(one) < 121) ?? "30/1";
  const origin = format.start_time ?? 0;
  // Matroska gives only the length of the whole, which sound or subtitles may stretch.
  const end = picture.duration
    ? (picture.start_time ?? origin) + picture.duration
    : (await lastFrameOf(picture.index)) + 1 / quotient(rate);
  const duration = end - origin;
  if (!(duration > 0)) throw new RowError("bad_video", "It holds no frames.");
  if (duration > VIDEO_LIMITS.seconds)
    throw new RowError("too_large", `It lasts ${Math.round(duration / 3600)} hours, and the limit is 24. Split it.`);
  const subtitles = streams
    .filter(({ codec_name }) => TEXT_SUBTITLES.includes(codec_name))
    .map(({ index, tags, disposition }) => ({
      stream: index,
      language: tags?.language,
      isForced: disposition?.forced === 1,
    }));
  const hasSound = streams.some(({ codec_type }) => codec_type === "audio");
  const corrections = [...(colours ? ["colours"] : []), ...(fields === "declared" ? ["fields"] : [])];
  const video = { path, stream: picture.index, width, height, rate, duration, origin, hasSound, subtitles };
  return corrections.length > 0 ? { ...video, corrections } : video;
}

/** A further output that keeps the sound in use. In MPEG-TS, time 0 is the start of the streams that are in use. */
export function sharedClock({ hasSound }: Video): string[] {
  return hasSound ? ["-map", "0:a:0", "-c", "copy", "-f", "null", "-"] : [];
}

/** Reads the packets without decoding them. */
async function lastFrameTime(path: string, stream: number, signal?: AbortSignal): Promise<number> {
  const wanted = ["-select_streams", String(stream), "-show_entries", "packet=pts_time", "-of", "csv=p=0"];
  const times = await outputOf("ffprobe", [...wanted, ...inputArgs(path)], { signal });
  return (times.toString().match(/-?[\d.]+/g) ?? []).reduce((last, time) => Math.max(last, Number(time)), -Infinity);
}
