import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { RowError } from "../../support/errors.js";
import { formatClock } from "../annotations/times.js";
import { cutClip, type Encoding, frameCount, type Span } from "../video/cut.js";
import { computeFingerprint, type Fingerprint } from "../video/fingerprint/fingerprint.js";
import { FootageReader } from "../video/fingerprint/footage.js";
import { parseFraction, probeVideo, type Video } from "../video/probe.js";

/** Seconds that a clip may be too short. Published times are rounded, so it may end after its source video does. */
const MAX_SHORTFALL = 1;
/** Seconds that a clip may be too long. Other tools' cuts run over by a few frames. */
const MAX_EXCESS = 0.25;

async function decodeAndFingerprint(clip: Video, signal?: AbortSignal): Promise<Fingerprint> {
  // This caches downscaled frames, so that the search for clips shared between splits need not decode them again.
  const footage = new FootageReader();
  const { fingerprint, seconds, firstError } = await computeFingerprint(clip, signal, footage.add);
  if (firstError) throw new RowError("bad_video", `It is damaged (${firstError}).`);
  if (seconds < clip.duration - MAX_EXCESS) throw new RowError("bad_video", `Only ${seconds} s of it decodes.`);
  await footage.end(clip.path);
  return fingerprint;
}

/** Decodes a clip and returns its perceptual fingerprint. Throws a `RowError` if it is damaged or does not fit `span`. */
export async function inspectClip(path: string, span: Span | undefined, signal?: AbortSignal): Promise<Fingerprint> {
  const clip = await probeVideo(path, signal);
  const wanted = span ? span.end - span.start : clip.duration;
  if (clip.duration > wanted + MAX_EXCESS || clip.duration < wanted - MAX_SHORTFALL - 1 / parseFraction(clip.rate))
    throw wrongLength(clip.duration, wanted);
  return decodeAndFingerprint(clip, signal);
}

/** Cuts a span into a file in `scratch`, and verifies that every frame decodes. The caller moves the file. */
export async function cutVerified(
  video: Video,
  span: Span,
  { scratch, ...encoding }: Encoding & { scratch: string },
): Promise<{ path: string; fingerprint: Fingerprint }> {
  if (span.end > video.duration + MAX_SHORTFALL || span.start >= video.duration)
    throw new RowError(
      "past_end",
      `It ends at ${formatClock(span.end)}, but its video ends at ${formatClock(video.duration)}.`,
    );
  const { signal } = encoding;
  const available = { start: span.start, end: Math.min(span.end, video.duration) };
  const path = join(scratch, `${randomUUID()}.partial`);
  try {
    await cutClip(video, available, path, encoding);
    const clip = await probeVideo(path, signal);
    const frames = Math.round(clip.duration * parseFraction(video.rate));
    if (Math.abs(frames - frameCount(video, available)) > 1)
      throw wrongLength(clip.duration, available.end - available.start);
    return { path, fingerprint: await decodeAndFingerprint(clip, signal) };
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }
}

function wrongLength(found: number, wanted: number): RowError {
  return new RowError("wrong_length", `It lasts ${found.toFixed(2)} s, where its times give ${wanted.toFixed(2)} s.`);
}
