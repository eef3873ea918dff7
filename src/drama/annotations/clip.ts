import { describeFields, firstField, type Row } from "../../datasets/rows.js";
import { RowError } from "../../support/errors.js";
import { memoized } from "../../support/memo.js";
import { excerpt, withoutPasswords } from "../../support/text.js";
import type { Span } from "../video/cut.js";
import { isVideoName } from "../video/find-videos.js";
import { parseSpan } from "./times.js";

/** A clip, as a time span of a source video. A source video on a website is called an upload. */
export interface Clip extends Span {
  id: string;
  /** The upload's normalised link. In a dataset that was built from files, it is the file's name. */
  url: string;
}

/** The column names that are accepted for each field of a clip. */
export const CLIP_FIELDS = {
  id: ["video_id", "vid", "clip_id", "drama_name"],
  url: ["url", "video_url", "link"],
  start: ["start_time", "start"],
  end: ["end_time", "end"],
} as const;

/** Matches an id that is a valid file name on every system, and cannot be mistaken for a flag. */
const SAFE_ID = /^(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[^.\s-][^\\/:*?"<>|\p{C}]*$/iu;
const MAX_ID_BYTES = 200;
const YOUTUBE = /^(?:(?:www|m|music)\.)?(?:youtube(?:-nocookie)?\.com|youtu\.be)$/;

export function clipFileName(id: string): string {
  return `${id}.mp4`;
}

export function isSafeId(id: string): boolean {
  return SAFE_ID.test(id) && Buffer.byteLength(id) <= MAX_ID_BYTES;
}

/** Reads the first of these fields as trimmed text. Markers of a missing value, such as `nan`, give undefined. */
export function readText(row: Row, names: readonly string[]): string | undefined {
  const value = firstField(row, names)?.value;
  if (value === undefined || typeof value === "object") return undefined;
  const text = String(value).replaceAll("\r\n", "\n").trim();
  return /^(?:nan|NaN|null|NULL|<NA>|#N\/A)$/.test(text) ? undefined : text;
}

export function parseVideoId(row: Row): string {
  const id = readText(row, CLIP_FIELDS.id);
  if (id === undefined)
    throw new RowError("bad_video_id", `It has no video_id. Its fields are ${describeFields(row)}.`);
  if (isSafeId(id)) return id;
  throw new RowError("bad_video_id", `"${excerpt(id)}" cannot name a file. Use letters, digits, _ and -.`);
}

export function parseClipSpan(row: Row): Span {
  return parseSpan(firstField(row, CLIP_FIELDS.start)?.value, firstField(row, CLIP_FIELDS.end)?.value);
}

export function parseUrl(row: Row): string {
  return parseUrlText(readText(row, CLIP_FIELDS.url) ?? "");
}

/** Memoised, since many rows have the same url. */
const parseUrlText = memoized((given) => {
  const url = normaliseLink(given) ?? (isFileName(given) ? given : undefined);
  if (url !== undefined) return url;
  const shown = given ? `"${excerpt(withoutPasswords(given))}"` : "empty";
  throw new RowError("bad_url", `Its url is ${shown}. Give an http or https link, with no password in it.`);
});

function isFileName(text: string): boolean {
  return text.startsWith("./") || (isVideoName(text) && !/^[-\s]|[:\p{Cc}]/u.test(text));
}

/** The `url` of a clip that was cut from a file. */
export function urlOfFile(path: string): string {
  return isFileName(path) ? path : `./${path}`;
}

/** Normalises an http(s) link, so that equal uploads compare equal. Other text gives undefined. */
export function normaliseLink(given: string): string | undefined {
  const text = YOUTUBE.test(given.split("/")[0].toLowerCase()) ? `https://${given}` : given;
  if (!/^https?:\/\/\P{Cc}+$/iu.test(text) || text.length > 4000 || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  // Links are written into files that users share, so they must hold no credentials.
  if (url.username || url.password) return undefined;
  const id = url.searchParams.get("v") ?? /^\/(?:shorts\/|embed\/|live\/)?([\w-]{11})\/?$/.exec(url.pathname)?.[1];
  const isVideo = id && /^[\w-]{11}$/.test(id) && YOUTUBE.test(url.hostname);
  url.hash = "";
  return isVideo ? `https://www.youtube.com/watch?v=${id}` : url.href;
}

export function isLink(url: string): boolean {
  return /^https?:\/\//.test(url);
}

export function parseClip(row: Row): Clip {
  return { id: parseVideoId(row), url: parseUrl(row), ...parseClipSpan(row) };
}

/** Whether two clips are the same span of the same source video. */
export function isSameCut(a: Omit<Clip, "id">, b: Omit<Clip, "id">): boolean {
  return a.url === b.url && Math.abs(a.start - b.start) < 0.002 && Math.abs(a.end - b.end) < 0.002;
}
