import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import pLimit from "p-limit";
import { RecapkitError, RowError } from "../../support/errors.js";
import { untilSuccess } from "../../support/memo.js";
import { HOW_TO_GET, runProgram } from "../../support/programs.js";
import { excerpt } from "../../support/text.js";

/** Playlists are left out: one could name other files, or addresses. */
const CONTAINERS = "mov,matroska,avi,flv,mpegts,mpeg,asf,ogg,mxf,rm,dv,ivf,nut,gif,yuv4mpegpipe";

/** A job with a model has many units in hand, and more decoders than cores would only cost memory. */
const withCore = pLimit(Math.max(2, availableParallelism()));

/** Has each frame's time logged, in microseconds. */
export const LOG_TIMES = "settb=AVTB,showinfo=checksum=0";

const FRAME_TIME = /showinfo.{0,80}? n: *\d+ +pts: *(-?\d+)/;
/** libass only warns, and draws a box. Latin, Greek, Cyrillic and the scripts of East Asia count; symbols do not. */
const NO_FONT = /failed to find any fallback with glyph 0x([0-9a-f]{2,3}|[3-9a-d][0-9a-f]{3})\b/i;
const COMPLAINT = /\[(?:error|fatal|panic)\] *(.+)/;

/** With the protocol named, no file name can be taken for an option or an address. */
export function fileArg(path: string): string {
  return `file:${resolve(path)}`;
}

export function inputArgs(path: string): string[] {
  return ["-protocol_whitelist", "file", "-format_whitelist", CONTAINERS, "-i", fileArg(path)];
}

export interface Run {
  input?: string;
  cwd?: string;
  signal?: AbortSignal;
  onOutput?: (chunk: Buffer) => void;
}

export interface Log {
  /** Of the frames that passed `LOG_TIMES`. */
  times: number[];
  /** The first error. ffmpeg decodes past damage, and still exits with 0. */
  complaint: string | undefined;
}

export function readLogLine(line: string): { time?: number; glyph?: string; complaint?: string } {
  const time = FRAME_TIME.exec(line);
  if (time) return { time: Number(time[1]) };
  return { glyph: NO_FONT.exec(line)?.[1], complaint: COMPLAINT.exec(line)?.[1].replace(/^file:.*?: /, "") };
}

/** Throws a `RowError` if the program fails. */
export async function runFfmpeg(program: "ffmpeg" | "ffprobe", args: readonly string[], run: Run): Promise<Log> {
  const log: Log = { times: [], complaint: undefined };
  let isDiskFull = false;
  let lackingGlyph: string | undefined;
  const onLog = (line: string): void => {
    const { time, glyph, complaint } = readLogLine(line);
    if (time !== undefined) log.times.push(time);
    lackingGlyph ??= glyph;
    if (complaint === undefined) return;
    log.complaint ??= excerpt(complaint, 200);
    isDiskFull ||= /(?:No space left on device|Dis[ck] quota exceeded)$/.test(complaint);
  };
  const quiet = ["-hide_banner", "-loglevel", "repeat+level+info", ...(program === "ffmpeg" ? ["-nostats"] : [])];
  const start = (): ReturnType<typeof runProgram> => runProgram(program, [...quiet, ...args], { ...run, onLog });
  const { succeeded } = await (program === "ffmpeg" ? withCore(start) : start());
  if (isDiskFull) throw diskFull();
  if (lackingGlyph)
    throw new RowError(
      "no_font",
      `No font has "${String.fromCodePoint(Number.parseInt(lackingGlyph, 16))}" for its subtitles. Install one, such as fonts-noto-cjk.`,
    );
  if (!succeeded) throw new RowError("bad_video", `ffmpeg cannot read it (${log.complaint ?? "it was killed"}).`);
  return log;
}

/** All that the program writes. */
export async function outputOf(program: "ffmpeg" | "ffprobe", args: readonly string[], run: Run): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await runFfmpeg(program, args, { ...run, onOutput: (chunk) => chunks.push(chunk) });
  return Buffer.concat(chunks);
}

/** The option that passes frames on as they come. It was renamed in 5.1, and its old name is gone from 9. */
export const everyFrame: () => Promise<string[]> = untilSuccess(async () => {
  const help = await outputOf("ffmpeg", ["-h", "long"], {});
  return [help.includes("-fps_mode") ? "-fps_mode" : "-vsync", "passthrough"];
});

/** For the start of a job, so that it does not download what it cannot cut. */
export async function requireFfmpeg(drawsSubtitles = false): Promise<void> {
  const needs = [
    ["-encoders", " libx264 ", "libx264"],
    ...(drawsSubtitles ? [["-filters", " subtitles ", "libass"]] : []),
  ];
  for (const [list, entry, library] of needs)
    if (!(await outputOf("ffmpeg", [list], {})).includes(entry))
      throw new RecapkitError(
        "missing_program",
        `This ffmpeg was built without ${library}. To get another: ${HOW_TO_GET.ffmpeg}`,
      );
}

export function diskFull(): RecapkitError {
  return new RecapkitError("disk_full", "The disk is full. Free some space and run the same command.");
}
