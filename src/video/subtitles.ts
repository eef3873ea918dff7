import { readdir, readFile, stat } from "node:fs/promises";
import { join, parse } from "node:path";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { RowError } from "../support/errors.js";
import type { Cue } from "./cut.js";
import { inputArgs, outputOf } from "./ffmpeg.js";
import { isVideoName } from "./find-videos.js";
import type { Video } from "./probe.js";

type Track = Omit<Video["subtitles"][number], "stream">;

interface Choice {
  /** Matches the language codes to prefer, such as `en` and `eng`. */
  preferred: RegExp;
  encoding: string;
  signal?: AbortSignal;
}

/** What follows a video's name in that of its subtitles: perhaps its own extension, then labels, then the format. */
const SUFFIX = /^(?:\.(?:mp4|mkv|mov|webm|avi))?(?:[._]([^/]+))?\.(?:srt|vtt|ass|ssa)$/;
const TIMES = /^(\d+):(\d\d):(\d\d),(\d{3}) --> (\d+):(\d\d):(\d\d),(\d{3}).*$/gm;
const MAX_BYTES = 50 * 2 ** 20;
const AS_SRT = ["-c:s", "text", "-f", "srt", "pipe:1"];

/** The subtitles of a file beside the video, or else of a text track inside it. ffmpeg reads every format. */
export async function readSubtitles(video: Video, { preferred, encoding, signal }: Choice): Promise<Cue[]> {
  const { dir, name } = parse(video.path);
  const starts = (file: string, stem: string): boolean => file.toLowerCase().startsWith(stem.toLowerCase());
  const names = (await readdir(dir || ".")).filter((file) => starts(file, name)).sort();
  // `ep1_trailer.srt` belongs to `ep1_trailer.mp4`, if there is one.
  const longer = names
    .filter((file) => isVideoName(file) && parse(file).name.length > name.length)
    .map((file) => parse(file).name);
  const files = names.flatMap((file) => {
    const suffix = SUFFIX.exec(file.slice(name.length).toLowerCase());
    const isOwn = suffix && !longer.some((stem) => starts(file, `${stem}.`));
    return isOwn ? [{ path: join(dir, file), language: suffix[1], isForced: /\bforced\b/.test(suffix[0]) }] : [];
  });
  // Forced subtitles hold only the foreign lines.
  const rank = ({ language, isForced }: Track): number =>
    (isForced ? 4 : 0) + (preferred.test(language ?? "-") ? 0 : language ? 2 : 1);
  const best = <Kind extends Track>(tracks: Kind[]): Kind | undefined =>
    [...tracks].sort((a, b) => rank(a) - rank(b))[0];
  const [file, track] = [best(files), best(video.subtitles)];
  if (file) return readFileCues(file.path, encoding, signal);
  if (!track) return [];
  const args = [...inputArgs(video.path), "-map", `0:${track.stream}`, ...AS_SRT];
  return cuesOf(await outputOf("ffmpeg", args, { signal }));
}

async function readFileCues(path: string, encoding: string, signal?: AbortSignal): Promise<Cue[]> {
  const refuse = (reason: string): RowError => new RowError("bad_subtitles", `${path} ${reason}`);
  if ((await stat(path)).size > MAX_BYTES) throw refuse("is over 50 MB. Move it away from the video.");
  const bytes = await readFile(path);
  let input: string;
  try {
    input = new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal: true }).decode(bytes);
  } catch {
    throw refuse(`is not ${encoding} text. Name its encoding, such as --encoding gbk or --encoding windows-1252.`);
  }
  if (input.trim() === "") return [];
  const format = /^WEBVTT/m.test(input) ? "webvtt" : /^Dialogue:/m.test(input) ? "ass" : "srt";
  const args = ["-copyts", "-f", format, "-i", "pipe:0", ...AS_SRT];
  // ffmpeg would stop at a NUL, in silence.
  const cues = cuesOf(
    await outputOf("ffmpeg", args, { input: input.replace(/\r\n?/g, "\n").replaceAll("\0", ""), signal }),
  );
  if (cues.length > 0) return cues;
  throw refuse("has no line that ffmpeg can read. Save it as SRT, with times such as 00:01:02,500 --> 00:01:04,000.");
}

export function cuesOf(srt: Buffer): Cue[] {
  const all = srt.toString().replaceAll("\r", "");
  const heads = [...all.matchAll(TIMES)];
  const seconds = ([hours, minutes, whole, thousandths]: number[]): number =>
    hours * 3600 + minutes * 60 + whole + thousandths / 1000;
  let before = { lines: new Set<string>(), end: 0 };
  return heads.flatMap((head, at) => {
    const parts = head.slice(1).map(Number);
    const [start, end] = [seconds(parts), seconds(parts.slice(4))];
    const body = all.slice(head.index + head[0].length, heads[at + 1]?.index).replace(/\n\n\d+\n$/, "");
    const lines = body
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    // YouTube's automatic subtitles roll, so each cue repeats a line of the one that it follows without a gap.
    const text = lines.filter((line) => start > before.end || !before.lines.has(line)).join(" ");
    before = { lines: new Set(lines), end };
    return text === "" ? [] : [{ start, end, text }];
  });
}
