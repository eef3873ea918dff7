import { RowError } from "../../support/errors.js";
import { everyFrame, inputArgs, LOG_TIMES, type Log, runFfmpeg } from "./ffmpeg.js";
import type { Size } from "./frames.js";
import { withResizing } from "./picture-filters.js";
import { probePicture, sharedClock, type Video } from "./probe.js";

export interface Scan extends Size {
  /** `yuv444p` is three planes, one after another. */
  pixels: "gray" | "yuv444p";
  /** Frames a second, from time 0 on. With none, every frame comes once. */
  rate?: number;
  signal?: AbortSignal;
}

/**
 * Decodes a whole video into small frames. `onFrame` may not keep its argument. It resolves to the time of each frame
 * in microseconds, and throws a `RowError` for a file that breaks off.
 */
export async function scanVideo(video: Video, scan: Scan, onFrame: (frame: Uint8Array) => void): Promise<Log> {
  const { width, height, pixels, rate, signal } = scan;
  const resampling = rate ? `fps=${rate}:start_time=0:round=up,` : "";
  // Frames are renumbered at the end, since the muxer reports an error for two frames with one timestamp.
  const filters = (resizing: string): string => `${resampling}${resizing},${LOG_TIMES},settb=1/25,setpts=N`;
  const passing = await everyFrame();
  const args = (resizing: string): string[][] => [
    // Deblocking is a fifth of the work, and makes no difference at this size.
    ["-skip_loop_filter", "all", "-reinit_filter", "0", ...inputArgs(video.path)],
    ["-map", `0:${video.stream}`, "-vf", filters(resizing), ...passing],
    ["-enc_time_base", "1:25", "-f", "rawvideo", "pipe:1", ...sharedClock(video)],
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
  const decode = (resizing: string): Promise<Log> => runFfmpeg("ffmpeg", args(resizing).flat(), { signal, onOutput });
  // Frames are only compared, so a matrix or fields make no difference. HDR would hide their contrast.
  const log = await (picture.colours
    ? withResizing(picture, { width, height, pixels, matrix: "bt709", flags: "area" }, decode)
    : decode(`scale=${width}:${height}:flags=area,format=${pixels}`));
  const last = (log.times.at(-1) ?? 0) / 1e6;
  const breaksOff = log.complaint && (last < video.duration - 1 || /ended prematurely/.test(log.complaint));
  if (log.times.length === 0 || breaksOff)
    throw new RowError(
      "bad_video",
      `It breaks off at ${last.toFixed(1)} s (${log.complaint ?? "no frame decodes"}). Get the file again.`,
    );
  // Cuts seek by timestamp, so they would miss a part or take the wrong one.
  if (last > video.duration + 1 || log.times.some((time, at) => time < log.times[at - 1] - 1e6))
    throw new RowError(
      "bad_video",
      "Its timestamps start again partway, as in files that were joined. Mend them with: ffmpeg -i FILE -c copy mended.mkv",
    );
  return log;
}
