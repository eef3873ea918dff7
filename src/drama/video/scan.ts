import { RowError } from "../../support/errors.js";
import { type FfmpegLog, inputArgs, LOG_TIMES, passthroughArgs, runFfmpeg } from "./ffmpeg.js";
import type { Size } from "./frames.js";
import { withResizeFilters } from "./picture-filters.js";
import { keepAudioArgs, probePicture, type Video } from "./probe.js";

type FrameHandler = (frame: Uint8Array) => void;

interface ScanOptions extends Size {
  /** `yuv444p` is three planes, one after another. */
  pixels: "gray" | "yuv444p";
  /** Resamples to this many frames a second, from time 0. If absent, every frame is delivered once. */
  rate?: number;
  signal?: AbortSignal;
}

/**
 * Decodes a whole video into small raw frames. `onFrame` must copy a frame to keep it, since the buffer is reused.
 * Returns the frames' timestamps in microseconds, and throws a `RowError` if the file is truncated.
 */
export async function scanVideo(video: Video, scan: ScanOptions, onFrame: FrameHandler): Promise<FfmpegLog> {
  const { width, height, pixels, rate, signal } = scan;
  const resampling = rate ? `fps=${rate}:start_time=0:round=up,` : "";
  // Frames are renumbered at the end, since the muxer reports an error for two frames with one timestamp.
  const filters = (resizing: string): string => `${resampling}${resizing},${LOG_TIMES},settb=1/25,setpts=N`;
  const passthrough = await passthroughArgs();
  const args = (resizing: string): string[][] => [
    // Deblocking is a fifth of the work, and makes no difference at this size.
    ["-skip_loop_filter", "all", "-reinit_filter", "0", ...inputArgs(video.path)],
    ["-map", `0:${video.stream}`, "-vf", filters(resizing), ...passthrough],
    ["-enc_time_base", "1:25", "-f", "rawvideo", "pipe:1", ...keepAudioArgs(video)],
  ];
  const frame = new Uint8Array(width * height * (pixels === "gray" ? 1 : 3));
  let filled = 0;
  const onOutput = (chunk: Buffer): void => {
    for (let at = 0; at < chunk.length; ) {
      const copied = chunk.copy(frame, filled, at);
      at += copied;
      filled = (filled + copied) % frame.length;
      if (filled === 0) onFrame(frame);
    }
  };
  const picture = await probePicture(video, signal);
  const decode = (resizing: string): Promise<FfmpegLog> =>
    runFfmpeg("ffmpeg", args(resizing).flat(), { signal, onOutput });
  // Frames are only compared, so the matrix and interlacing do not matter. HDR is converted, as it hides contrast.
  const log = await (picture.colours
    ? withResizeFilters(picture, { width, height, pixels, matrix: "bt709", flags: "area" }, decode)
    : decode(`scale=${width}:${height}:flags=area,format=${pixels}`));
  const last = (log.times.at(-1) ?? 0) / 1e6;
  const isTruncated = log.firstError && (last < video.duration - 1 || /ended prematurely/.test(log.firstError));
  if (log.times.length === 0 || isTruncated)
    throw new RowError(
      "bad_video",
      `It breaks off at ${last.toFixed(1)} s (${log.firstError ?? "no frame decodes"}). Get the file again.`,
    );
  // Clips are cut by timestamp, so timestamps that restart would make a cut miss footage or take the wrong part.
  if (last > video.duration + 1 || log.times.some((time, at) => time < log.times[at - 1] - 1e6))
    throw new RowError(
      "bad_video",
      "Its timestamps start again partway, as in files that were joined. Mend them with: ffmpeg -i FILE -c copy mended.mkv",
    );
  return log;
}
