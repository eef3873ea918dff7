import { readdir, readFile, stat } from "node:fs/promises";
import { join, parse } from "node:path";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { RowError } from "../../support/errors.js";
import type { Cue } from "./cut.js";
import { captureOutput, inputArgs } from "./ffmpeg.js";
import { isVideoName } from "./find-videos.js";
import type { Video } from "./probe.js";
import { probeStreams } from "./streams.js";
import { parseAss } from "./subtitles/ass.js";
import { toDialogue } from "./subtitles/cues.js";
import { parseSrt, parseVtt } from "./subtitles/srt-vtt.js";

type Track = Omit<Video["subtitles"][number], "stream">;

interface SubtitleOptions {
  /** Matches the language codes to prefer, such as `en` and `eng`. */
  preferred: RegExp;
  encoding: string;
  signal?: AbortSignal;
}

/** What follows a video's name in its subtitle file's name: perhaps its extension, then labels, then the format. */
const SUFFIX = /^(?:\.(?:mp4|mkv|mov|webm|avi))?(?:[._]([^/]+))?\.(?:srt|vtt|ass|ssa)$/;
const MAX_BYTES = 50 * 2 ** 20;
/** Labels of partial subtitles, which hold only foreign lines, signs, songs or commentary. */
const PARTIAL = /(?<![a-z])(?:forced|signs?|songs|karaoke|commentary)(?![a-z])/i;
const WHOLE = /\b(?:full|dialog(?:ue)?)\b/i;
/** How to extract each codec with its markup intact. ffmpeg's conversion to text keeps drawings and comments. */
const TRACK_FORMATS: Record<string, [codec: string, format: keyof typeof PARSERS]> = {
  ass: ["copy", "ass"],
  ssa: ["ass", "ass"],
  webvtt: ["copy", "webvtt"],
  subrip: ["copy", "srt"],
};
const PARSERS = { ass: parseAss, webvtt: parseVtt, srt: parseSrt };

/** Reads a video's dialogue from a subtitle file beside it, or else from a text track inside it. */
export async function readSubtitles(video: Video, { preferred, encoding, signal }: SubtitleOptions): Promise<Cue[]> {
  const { dir, name } = parse(video.path);
  const starts = (file: string, stem: string): boolean => file.toLowerCase().startsWith(stem.toLowerCase());
  const names = (await readdir(dir || ".")).filter((file) => starts(file, name)).sort();
  // `ep1_trailer.srt` belongs to `ep1_trailer.mp4`, if there is one.
  const otherVideos = names
    .filter((file) => isVideoName(file) && parse(file).name.length > name.length)
    .map((file) => parse(file).name);
  const files = names.flatMap((file) => {
    const suffix = SUFFIX.exec(file.slice(name.length).toLowerCase());
    const isOwn = suffix && !otherVideos.some((stem) => starts(file, `${stem}.`));
    return isOwn ? [{ path: join(dir, file), language: suffix[1], isForced: isPartial(suffix[0]) }] : [];
  });
  const rank = ({ language, isForced }: Track): number =>
    (isForced ? 4 : 0) + (preferred.test(language ?? "-") ? 0 : language ? 2 : 1);
  const best = <Kind extends Track>(tracks: Kind[]): Kind => tracks.toSorted((a, b) => rank(a) - rank(b))[0];
  if (files.length > 0) return toDialogue(await readSubtitleFile(best(files).path, encoding, signal));
  if (video.subtitles.length === 0) return [];
  const streams = await probeStreams(video.path, signal);
  const tracks = video.subtitles.map((track) => {
    const { codec_name = "", tags } = streams.find(({ index }) => index === track.stream) ?? {};
    return { ...track, codec_name, isForced: track.isForced || isPartial(tags?.title ?? "") };
  });
  const { stream, codec_name } = best(tracks);
  const [codec, format] = TRACK_FORMATS[codec_name] ?? ["text", "srt"];
  const args = [...inputArgs(video.path), "-map", `0:${stream}`, "-c:s", codec, "-f", format, "pipe:1"];
  return toDialogue(PARSERS[format](normalizeText((await captureOutput("ffmpeg", args, { signal })).toString())));
}

function isPartial(label: string): boolean {
  return PARTIAL.test(label) && !WHOLE.test(label);
}

/** Normalises line ends, and removes NUL characters, at which ffmpeg would silently stop. */
function normalizeText(text: string): string {
  return text.replace(/\r\n?/g, "\n").replaceAll("\0", "");
}

async function readSubtitleFile(path: string, encoding: string, signal?: AbortSignal): Promise<Cue[]> {
  const refuse = (reason: string): RowError => new RowError("bad_subtitles", `${path} ${reason}`);
  if ((await stat(path)).size > MAX_BYTES) throw refuse("is over 50 MB. Move it away from the video.");
  const bytes = await readFile(path);
  let input: string;
  try {
    input = normalizeText(new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal: true }).decode(bytes));
  } catch {
    throw refuse(`is not ${encoding} text. Name its encoding, such as --encoding gbk or --encoding windows-1252.`);
  }
  if (input.trim() === "") return [];
  const isAss = /^(?:\[Events\]|Dialogue:[^,\n]*, *\d+:\d)/im.test(input);
  const format = /^WEBVTT/m.test(input) ? "webvtt" : isAss ? "ass" : "srt";
  // SRT has many dialects, so ffmpeg normalises it first.
  const args = ["-copyts", "-f", "srt", "-i", "pipe:0", "-c:s", "copy", "-f", "srt", "pipe:1"];
  const text = format === "srt" ? (await captureOutput("ffmpeg", args, { input, signal })).toString() : input;
  const cues = PARSERS[format](text);
  if (cues.length > 0 || (format !== "srt" && !/-->|^Dialogue:/im.test(input))) return cues;
  throw refuse("has no line that can be read. Save it as SRT, with times such as 00:01:02,500 --> 00:01:04,000.");
}
