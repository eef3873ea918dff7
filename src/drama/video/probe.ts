import { RowError } from "../../support/errors.js";
import { captureOutput, inputArgs } from "./ffmpeg.js";
import { type PictureFormat, readPictureFormat, requireKnownColours } from "./picture-format.js";
import { describeFile, parseProbeOutput, probeStreams } from "./streams.js";

export const VIDEO_LIMITS = { seconds: 24 * 3600, pixels: 8192 * 8192 } as const;

/**
 * What ffprobe says of a video file. Times count from the start of the file, as a player shows them. Paid model results
 * are cached under a hash of this object, so a new field that every video has would invalidate them all.
 */
export interface Video {
  path: string;
  /** The index of the video stream. */
  stream: number;
  /** The display size: after rotation, and with square pixels. */
  width: number;
  height: number;
  /** The usual frame rate, as a fraction such as `30000/1001`. */
  rate: string;
  /** When the video stream ends, according to the file's metadata. */
  duration: number;
  /** The timestamp at which the file starts. */
  origin: number;
  hasSound: boolean;
  /** The streams that hold subtitles as text. */
  subtitles: { stream: number; language: string | undefined; isForced: boolean }[];
  /** The conversions that it needs: `colours` for HDR or a wide gamut, `fields` for interlacing. Absent if none. */
  corrections?: string[];
}

const TEXT_SUBTITLES = ["subrip", "srt", "ass", "ssa", "webvtt", "mov_text", "text"];
/** A pixel aspect ratio beyond this is taken for a bad tag, and ignored. */
const MAX_PIXEL_ASPECT = 16;

export function parseFraction(fraction: string): number {
  const [numerator, denominator] = fraction.split(/[/:]/).map(Number);
  return numerator / denominator;
}

/** Throws a `RowError` if the file is not a video, or exceeds `VIDEO_LIMITS`. */
export async function probeVideo(path: string, signal?: AbortSignal): Promise<Video> {
  return parseVideo(path, await describeFile(path, signal), (stream) => lastFrameTime(path, stream, signal));
}

export async function probePicture({ path, stream }: Video, signal?: AbortSignal): Promise<PictureFormat> {
  const found = (await probeStreams(path, signal)).find(({ index }) => index === stream);
  if (!found) throw new RowError("bad_video", "It changed while it was read.");
  return readPictureFormat(found);
}

/** Converts ffprobe's JSON to a `Video`. `lastFrameOf` is called only if the stream has no duration. */
export async function parseVideo(
  path: string,
  json: string,
  lastFrameOf: (stream: number) => Promise<number>,
): Promise<Video> {
  const { streams, format } = parseProbeOutput(json);
  const videoStreams = streams.filter(({ codec_type, width }) => codec_type === "video" && width > 0);
  const picture = videoStreams.find(({ disposition }) => !disposition?.attached_pic);
  if (!picture || picture.height < 1) throw new RowError("bad_video", "It holds no moving picture.");
  if (picture.width * picture.height > VIDEO_LIMITS.pixels)
    throw new RowError("too_large", `Its frames are ${picture.width}×${picture.height}, and the limit is 8192×8192.`);
  requireKnownColours(picture);

  const { isTurned, colours, fields } = readPictureFormat(picture);
  const pixelAspect = parseFraction(picture.sample_aspect_ratio);
  const isPlausible = pixelAspect >= 1 / MAX_PIXEL_ASPECT && pixelAspect <= MAX_PIXEL_ASPECT;
  const stored = [Math.round(picture.width * (isPlausible ? pixelAspect : 1)) || 1, picture.height];
  const [width, height] = isTurned ? stored.reverse() : stored;
  // With a variable frame rate, `r_frame_rate` can be 1000 or more.
  const rates = [picture.r_frame_rate, picture.avg_frame_rate];
  const rate = rates.find((text) => parseFraction(text) > 0 && parseFraction(text) < 121) ?? "30/1";
  const origin = format.start_time ?? 0;
  // Matroska gives only the container's duration, which audio or subtitles may extend.
  const end = picture.duration
    ? (picture.start_time ?? origin) + picture.duration
    : (await lastFrameOf(picture.index)) + 1 / parseFraction(rate);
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

/** A null output that keeps the audio stream in use. In MPEG-TS, time 0 depends on which streams are in use. */
export function keepAudioArgs({ hasSound }: Video): string[] {
  return hasSound ? ["-map", "0:a:0", "-c", "copy", "-f", "null", "-"] : [];
}

/** Reads the packets without decoding them. */
async function lastFrameTime(path: string, stream: number, signal?: AbortSignal): Promise<number> {
  const wanted = ["-select_streams", String(stream), "-show_entries", "packet=pts_time", "-of", "csv=p=0"];
  const times = await captureOutput("ffprobe", [...wanted, ...inputArgs(path)], { signal });
  return (times.toString().match(/-?[\d.]+/g) ?? []).reduce((last, time) => Math.max(last, Number(time)), -Infinity);
}
