import { stat } from "node:fs/promises";
import { type Progress, ProgressMeter } from "../../../jobs/output/progress.js";
import { codeOf, fatalError, RecapkitError, RowError } from "../../../support/errors.js";
import { parseOptions } from "../../../support/options/declare.js";
import type { Span } from "../cut.js";
import { passthroughArgs } from "../ffmpeg.js";
import { parseFraction, probeVideo, type Video } from "../probe.js";
import { findShots } from "./find-shots.js";
import { type ShotsOptions, shotsOptions } from "./options.js";

export interface ShotsReport {
  /** Consecutive spans in seconds, from 0 to the end of the video. */
  shots: Span[];
}

const NOT_A_VIDEO_ADVICE = " Give a video file, such as an MP4, MKV or WebM.";
const PROGRESS_EVERY_MS = 500;

/**
 * Splits a video at its cuts, fades and dissolves. A shot starts at the time of its first frame, rounded down to the
 * millisecond.
 *
 * @example const { shots } = await detectShots({ video: "episode-1.mp4" });
 */
export async function detectShots(options: ShotsOptions): Promise<ShotsReport> {
  const { video: path, signal, onProgress } = parseOptions(shotsOptions, options);
  await requireFile(path);
  const fail = (error: unknown, remedy = ""): never => {
    if (!(error instanceof RowError)) throw error;
    const { cause, message } = error.fault;
    throw fatalError({ cause, message: `${path}: ${message}${cause === "bad_video" ? remedy : ""}` }, { cause: error });
  };
  // This warms a cache for the scan while the probe runs. The scan reports any failure.
  passthroughArgs().catch(() => {});
  const video = await probeVideo(path, signal).catch((error) => fail(error, NOT_A_VIDEO_ADVICE));
  return { shots: await findShots(video, signal, onProgress && frameCounter(video, onProgress)).catch(fail) };
}

async function requireFile(path: string): Promise<void> {
  const found = await stat(path).catch((error: unknown) => {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  });
  if (!found) throw new RecapkitError("input_not_found", `${path}: no such file. Check the path.`);
  const kind = found.isDirectory() ? "a folder" : "a pipe or a device";
  if (!found.isFile()) throw new RecapkitError("bad_video", `${path}: It is ${kind}. Give one video file.`);
}

function frameCounter(video: Video, onProgress: (progress: Progress) => void): () => void {
  const meter = new ProgressMeter();
  const expected = video.duration * parseFraction(video.rate);
  let frames = 0;
  let reportedAt = Number.NEGATIVE_INFINITY;
  return () => {
    meter.rowRead(++frames / expected);
    meter.rowDone();
    if (performance.now() - reportedAt < PROGRESS_EVERY_MS) return;
    reportedAt = performance.now();
    onProgress(meter.snapshot(null));
  };
}
