import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import pLimit from "p-limit";
import { RecapkitError, RowError } from "../../support/errors.js";
import { memoizedAsync } from "../../support/memo.js";
import { INSTALL_COMMANDS, runProgram } from "../../support/programs.js";
import { excerpt } from "../../support/text.js";

/** The container formats that ffmpeg may open. Playlists are excluded, since they can name other files or URLs. */
const CONTAINERS = "mov,matroska,avi,flv,mpegts,mpeg,asf,ogg,mxf,rm,dv,ivf,nut,gif,yuv4mpegpipe";

/** Limits concurrent ffmpeg processes. A job works on many videos at once, and extra decoders only cost memory. */
const processLimit = pLimit(Math.max(2, availableParallelism()));

/** Filters that log each frame's timestamp, in microseconds. */
export const LOG_TIMES = "settb=AVTB,showinfo=checksum=0";

const FRAME_TIME = /showinfo.{0,80}? n: *\d+ +pts: *(-?\d+)/;
/** libass's warning for a missing glyph, which it draws as a box. The code points matched are letters, not symbols. */
const NO_FONT = /failed to find any fallback with glyph 0x([0-9a-f]{2,3}|[3-9a-d][0-9a-f]{3})\b/i;
const ERROR_LINE = /\[(?:error|fatal|panic)\] *(.+)/;

/** Adds `file:`, so that ffmpeg cannot take the name for an option or a URL. */
export function fileArg(path: string): string {
  return `file:${resolve(path)}`;
}

export function inputArgs(path: string): string[] {
  return ["-protocol_whitelist", "file", "-format_whitelist", CONTAINERS, "-i", fileArg(path)];
}

type Program = "ffmpeg" | "ffprobe";

interface RunOptions {
  input?: string;
  cwd?: string;
  signal?: AbortSignal;
  onOutput?: (chunk: Buffer) => void;
}

export interface FfmpegLog {
  /** The timestamp of each frame that passed through `LOG_TIMES`. */
  times: number[];
  /** The first error that was logged. ffmpeg decodes past damage, and still exits with 0. */
  firstError: string | undefined;
}

export function readLogLine(line: string): { time?: number; glyph?: string; error?: string } {
  const time = FRAME_TIME.exec(line);
  if (time) return { time: Number(time[1]) };
  return { glyph: NO_FONT.exec(line)?.[1], error: ERROR_LINE.exec(line)?.[1].replace(/^file:.*?: /, "") };
}

/** Throws a `RowError` if the program fails. */
export async function runFfmpeg(program: Program, args: readonly string[], run: RunOptions): Promise<FfmpegLog> {
  const log: FfmpegLog = { times: [], firstError: undefined };
  let isDiskFull = false;
  let missingGlyph: string | undefined;
  const onLog = (line: string): void => {
    const { time, glyph, error } = readLogLine(line);
    if (time !== undefined) log.times.push(time);
    missingGlyph ??= glyph;
    if (error === undefined) return;
    log.firstError ??= excerpt(error, 200);
    isDiskFull ||= /(?:No space left on device|Dis[ck] quota exceeded)$/.test(error);
  };
  const quiet = ["-hide_banner", "-loglevel", "repeat+level+info", ...(program === "ffmpeg" ? ["-nostats"] : [])];
  const start = (): ReturnType<typeof runProgram> => runProgram(program, [...quiet, ...args], { ...run, onLog });
  const { succeeded } = await (program === "ffmpeg" ? processLimit(start) : start());
  if (isDiskFull) throw diskFull();
  if (missingGlyph)
    throw new RowError(
      "no_font",
      `No font has "${String.fromCodePoint(Number.parseInt(missingGlyph, 16))}" for its subtitles. Install one, such as fonts-noto-cjk.`,
    );
  if (!succeeded) throw new RowError("bad_video", `ffmpeg cannot read it (${log.firstError ?? "it was killed"}).`);
  return log;
}

/** Runs the program, and returns its standard output. */
export async function captureOutput(program: Program, args: readonly string[], run: RunOptions): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await runFfmpeg(program, args, { ...run, onOutput: (chunk) => chunks.push(chunk) });
  return Buffer.concat(chunks);
}

/** The flag that stops ffmpeg dropping or duplicating frames. It was renamed in 5.1, and 9 lacks the old name. */
export const passthroughArgs: () => Promise<string[]> = memoizedAsync(async () => {
  const help = await captureOutput("ffmpeg", ["-h", "long"], {});
  return [help.includes("-fps_mode") ? "-fps_mode" : "-vsync", "passthrough"];
});

/** Checks that ffmpeg has the needed libraries, so that a job fails before it downloads anything. */
export async function requireFfmpeg(drawsSubtitles = false): Promise<void> {
  const needs = [
    ["-encoders", " libx264 ", "libx264"],
    ...(drawsSubtitles ? [["-filters", " subtitles ", "libass"]] : []),
  ];
  for (const [list, entry, library] of needs)
    if (!(await captureOutput("ffmpeg", [list], {})).includes(entry))
      throw new RecapkitError(
        "missing_program",
        `This ffmpeg was built without ${library}. To get another: ${INSTALL_COMMANDS.ffmpeg}`,
      );
}

export function diskFull(): RecapkitError {
  return new RecapkitError("disk_full", "The disk is full. Free some space and run the same command.");
}
