import { mkdtemp, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import { parseIfJson } from "../../../datasets/rows.js";
import type { MapContext } from "../../../jobs/job.js";
import { RowError } from "../../../support/errors.js";
import { normaliseLink } from "../../annotations/clip.js";
import type { Span } from "../../video/cut.js";
import { probeVideo, VIDEO_LIMITS, type Video } from "../../video/probe.js";
import type { DownloadSettings } from "./options.js";
import { type CallContext, runYtDlp } from "./yt-dlp.js";

/** What a site says about one video. */
export interface Listing {
  url: string;
  title: string | null;
  /** Null for a plain file on a server. */
  seconds: number | null;
}

/** A video on a website. `info` is yt-dlp's JSON for it, which may hold cookies and so is never stored. */
export interface Upload extends Listing {
  info: string;
}

const metadataSchema = z.object({
  _type: z.string().nullish(),
  url: z.string().nullish(),
  title: z.string().nullable().catch(null),
  duration: z.number().positive().nullable().catch(null),
  live_status: z.string().nullish(),
});

const LOOKUP_TIMEOUT_SECONDS = 300;
const DOWNLOAD_TIMEOUT_SECONDS = 6 * 3600;

/** A missing fragment is an error, since skipping it would shift the times of all that follows. */
const DOWNLOAD_ARGS = ["-o", "upload.%(ext)s", "--print", "after_move:filepath", "--abort-on-unavailable-fragments"];

/** Copies a time range of the video with its original timestamps. `--force-keyframes-at-cuts` would re-encode it. */
const SECTION_ARGS = [
  ["--fixup", "never"],
  ["--downloader-args", "ffmpeg_i:-rw_timeout 60000000"],
  ["--downloader-args", "ffmpeg_o:-copyts -start_at_zero -avoid_negative_ts disabled -f matroska"],
].flat();

/** Fetches a link's metadata, and downloads no video. */
export async function describeUpload(url: string, settings: DownloadSettings, context: MapContext): Promise<Upload> {
  const args = ["--dump-single-json", "--flat-playlist", "--playlist-items", "1"];
  return parseUpload(url, await runYtDlp({ args, target: url, timeout: LOOKUP_TIMEOUT_SECONDS }, settings, context));
}

export function parseUpload(url: string, info: string): Upload {
  const metadata = metadataSchema.safeParse(parseIfJson(info)).data;
  if (!metadata) throw new RowError("download_failed", "yt-dlp did not describe the video.");
  if ((metadata._type ?? "video") !== "video" || /^is_/.test(metadata.live_status ?? ""))
    throw new RowError("not_a_video", "The link is to a playlist or a live stream. Give the link of one video.");
  if ((metadata.duration ?? 0) > VIDEO_LIMITS.seconds) throw new RowError("too_large", "It lasts over 24 hours.");
  return { url, title: metadata.title, seconds: metadata.duration, info };
}

/** Downloads an upload, or one section of it, to a temporary file that is deleted when `use` ends. */
export async function withDownload<Result>(
  { info }: Upload,
  { section, isSilent }: { section?: Span; isSilent?: boolean },
  settings: DownloadSettings,
  context: MapContext,
  use: (video: Video) => Promise<Result>,
): Promise<Result> {
  const cwd = await mkdtemp(join(context.scratch, "download-"));
  const args = ["-f", isSilent ? "bv*/b" : "bv*+ba/b", ...DOWNLOAD_ARGS];
  if (section) args.push("--download-sections", `*${section.start}-${section.end}`, ...SECTION_ARGS);
  try {
    const call = { args, info, cwd, timeout: DOWNLOAD_TIMEOUT_SECONDS, retries: section && 0 };
    const name = basename(await runYtDlp(call, settings, context));
    if (name === "") throw new RowError("download_failed", "yt-dlp wrote no file.");
    return await use(await probeVideo(join(cwd, name), context.signal));
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

/** Returns YouTube's first results for a search. */
export async function searchUploads(
  words: string,
  results: number,
  settings: DownloadSettings,
  context: CallContext,
): Promise<Listing[]> {
  const target = `ytsearch${results}:${words}`;
  const call = { args: ["--flat-playlist", "--dump-json"], target, timeout: LOOKUP_TIMEOUT_SECONDS };
  return parseListings(await runYtDlp(call, settings, context));
}

export function parseListings(printed: string): Listing[] {
  return printed.split("\n").flatMap((line) => {
    const metadata = metadataSchema.safeParse(parseIfJson(line)).data;
    const url = normaliseLink(metadata?.url ?? "");
    return metadata && url ? [{ url, title: metadata.title, seconds: metadata.duration }] : [];
  });
}
