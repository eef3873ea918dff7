import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { RowError } from "../../support/errors.js";
import { fileArg, inputArgs, LOG_TIMES, runFfmpeg } from "./ffmpeg.js";
import { deinterlaceFilters, withResizeFilters } from "./picture-filters.js";
import { parseFraction, probePicture, type Video } from "./probe.js";

/** A time span, in seconds. */
export interface Span {
  start: number;
  end: number;
}

/**
 * A frame that is up to this fraction of a frame after a time counts as being at that time. Times get rounded, and
 * audio that starts early shifts a file's timestamps. With 0.5, many frame rates would give ties.
 */
const FRAME_TOLERANCE = 0.4;
/** Seconds to seek before the start, tried in order. In MPEG-TS or an open GOP, a seek can land too late. */
const SEEK_MARGINS = [0, 30, Number.POSITIVE_INFINITY];
const VIDEO_CODEC = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "23", "-g", "60"];
const AUDIO_CODEC = ["-c:a", "aac", "-b:a", "96k", "-ac", "2"];

/** One subtitle, as plain text. */
export interface Cue extends Span {
  text: string;
}

export interface Encoding {
  maxHeight: number;
  /** Subtitles to burn in. Their times count from the start of the clip. */
  cues?: readonly Cue[];
  signal?: AbortSignal;
}

export function frameCount(video: Video, { start, end }: Span): number {
  return Math.max(1, Math.round((end - start) * parseFraction(video.rate)));
}

/**
 * Encodes a span as progressive 8-bit SDR H.264, and AAC. Its first frame is the one nearest `start`. Its frame rate is
 * constant, since trainers pick frames by number. `path` must be in a scratch folder.
 */
export async function cutClip(
  video: Video,
  span: Span,
  path: string,
  { maxHeight, cues = [], signal }: Encoding,
): Promise<void> {
  const scale = Math.min(1, maxHeight / video.height);
  const [width, height] = [video.width, video.height].map((side) =>
    Math.max(2, 2 * Math.floor((side * scale) / 2 + 1e-6)),
  );
  const frames = frameCount(video, span);
  const rate = parseFraction(video.rate);
  const slack = FRAME_TOLERANCE / rate;
  // The subtitle file has a bare name in the working folder, so that the filter graph needs no escaping.
  const [cwd, srtName] = [dirname(path), cues.length > 0 && `${randomUUID()}.srt`];
  if (srtName) await writeFile(join(cwd, srtName), toSrt(cues));
  const source = await probePicture(video, signal);
  const matrix = source.matrix === "bt601" && !source.colours ? "bt601" : "bt709";
  const space = matrix === "bt601" ? "smpte170m" : "bt709";
  // Versions of ffmpeg differ in whether the encoder takes its tags from the frames or from the options.
  const tagging = `setparams=field_mode=prog:range=tv:color_primaries=bt709:color_trc=bt709:colorspace=${space}`;
  const tags = ["-color_range", "tv", "-color_primaries", "bt709", "-color_trc", "bt709", "-colorspace", space];
  // ffmpeg 4 and 5 copy HDR metadata to the output of any graph that has just one input.
  const dummyBranch = source.colours ? `;[0:${video.stream}]trim=end_frame=1,nullsink` : "";
  for (const margin of SEEK_MARGINS) {
    const from = Math.max(0, span.start - margin);
    const start = span.start - from;
    const videoFilters = (resizing: string): string[] => [
      ...deinterlaceFilters(source),
      `${LOG_TIMES},setpts=PTS-${Math.round((start + slack) * 1e6)}`,
      `fps=${video.rate}:start_time=0:round=up,trim=end_frame=${frames}`,
      `${resizing},${tagging}`,
      ...(srtName ? [`subtitles=${srtName}`] : []),
    ];
    const audioFilters = `atrim=${start.toFixed(6)}:duration=${(frames / rate).toFixed(6)},asetpts=PTS-${start.toFixed(6)}/TB`;
    const args = (resizing: string): string[] =>
      [
        from > 0 ? ["-ss", from.toFixed(6), "-noaccurate_seek"] : [],
        ["-reinit_filter:v", "0", ...inputArgs(video.path)],
        ["-filter_complex", `[0:${video.stream}]${videoFilters(resizing).join(",")}[picture]${dummyBranch}`],
        ["-map", "[picture]", "-map", "0:a:0?", ...VIDEO_CODEC, ...tags, "-af", audioFilters, ...AUDIO_CODEC],
        ["-map_metadata", "-1", "-map_chapters", "-1", "-movflags", "+faststart", "-f", "mp4", "-y", fileArg(path)],
      ].flat();
    const { times } = await withResizeFilters(source, { width, height, pixels: "yuv420p", matrix }, (resizing) =>
      runFfmpeg("ffmpeg", args(resizing), { signal, cwd }),
    );
    if (times.length > 0 && (from === 0 || times[0] / 1e6 <= start + slack)) return;
    if (from === 0) break;
  }
  throw new RowError("bad_video", `No frame decodes at ${span.start} s.`);
}

/** Formats cues as SRT. `<`, `{` and `\` become their full-width forms, so that they are not read as markup. */
function toSrt(cues: readonly Cue[]): string {
  const time = (seconds: number): string =>
    new Date(Math.max(0, seconds) * 1000).toISOString().slice(11, 23).replace(".", ",");
  const plain = (text: string): string =>
    text.replace(/[<{\\]/g, (mark) => String.fromCharCode(mark.charCodeAt(0) + 0xfee0));
  return cues
    .map(({ start, end, text }, at) => `${at + 1}\n${time(start)} --> ${time(end)}\n${plain(text)}\n\n`)
    .join("");
}
